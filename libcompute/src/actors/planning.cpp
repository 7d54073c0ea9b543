#include "actors/planning.hpp"

#include "engine/engine.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

#include <cstring>

namespace compute::detail {

namespace {

template <class T>
std::size_t load(const std::byte* data) {
  T value{};
  std::memcpy(&value, data, sizeof value);
  return value;
}

std::size_t read_count(const host_memory& count) {
  return count.bytes == 1   ? load<std::uint8_t>(count.data)
         : count.bytes == 2 ? load<std::uint16_t>(count.data)
         : count.bytes == 4 ? load<std::uint32_t>(count.data)
                            : load<std::uint64_t>(count.data);
}

region upload_image(job_plan& plan, operand value) {
  auto size = value.shape.size;
  size[0] = checked_multiply(size[0], value.shape.format.size());
  const auto rows = checked_multiply(size[1], size.value_or(2, 1));
  if (value.pitch < size[0] || value.host.bytes != checked_multiply(value.pitch, rows))
    throw failure{errc::invalid_argument, "the image has been moved from, or is damaged"};
  const auto padded = plan.upload(std::move(value.host));
  if (value.pitch == size[0])
    return padded;
  const auto tight = plan.scratch({size[0] * rows});
  plan.copy_block(
      {padded, tight_pitches({value.pitch, size[1]}), tight, tight_pitches(size), size});
  return tight;
}

} // namespace

region upload_tight(job_plan& plan, operand value) {
  if (value.resident.root)
    return plan.use(value.resident, usage::read);
  return value.shape.size.empty() ? plan.upload(std::move(value.host))
                                  : upload_image(plan, std::move(value));
}

region place_input(job_plan& plan, operand value, form where, usage how, std::size_t capacity) {
  if (where.resident)
    return plan.use(value.resident, how);
  if (const auto& root = value.resident.root) {
    const bool may_change = how < usage::may_write || value.host.exclusive;
    if (may_change && (where.image || capacity <= value.resident.bytes))
      return plan.use(value.resident, how);
    const auto bytes = value.resident.bytes;
    const auto own = plan.scratch(where.image ? root->kind : block_kind{std::max(bytes, capacity)});
    plan.copy(plan.use(value.resident, usage::read), own.part(0, bytes));
    return own.part(0, bytes);
  }
  if (!where.image)
    return plan.upload(std::move(value.host), capacity);
  plan.owner->open().check_image(value.shape);
  const auto image = plan.scratch(image_block(value.shape));
  plan.copy(upload_tight(plan, std::move(value)), image);
  return image;
}

region place_output(job_plan& plan, form where, const block_kind& kind, std::size_t bytes,
                    output& result) {
  if (!where.resident)
    return plan.scratch(kind).part(0, bytes);
  result.value.resident = plan.allocate(kind, bytes);
  return plan.use(result.value.resident, usage::overwrite);
}

std::size_t fetch(job_plan& plan, region memory, form where, bool same_container) {
  const auto& from = plan.slots[memory.slot];
  if (from.resident || from.downloads || !from.kind.image.size.empty()) {
    const auto copy = plan.scratch({memory.bytes});
    plan.copy(memory, copy);
    memory = copy;
  }
  plan.download(memory, where.make, same_container);
  return memory.slot;
}

operand complete(output& planned, job_plan& plan) {
  auto value = std::move(planned.value);
  if (planned.slot)
    value.host = std::move(plan.slots[*planned.slot].result);
  if (planned.count_slot) {
    const auto count = read_count(plan.slots[*planned.count_slot].result);
    const auto length = value.bytes() / planned.element_size;
    if (count > length)
      throw failure{errc::invalid_argument,
                    fmt::format("it counted {} elements in an output of {}", count, length)};
    (value.resident.root ? value.resident.bytes : value.host.bytes) = count * planned.element_size;
  }
  return value;
}

void name_check(slot& memory, const std::shared_ptr<const std::string>& name) {
  if (memory.check)
    memory.check = [name, verify = std::move(memory.check)](std::span<const std::byte> status) {
      try {
        verify(status);
      } catch (const failure& error) {
        throw error.within(*name);
      }
    };
}

} // namespace compute::detail
