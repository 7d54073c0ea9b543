#include "engine/plan/job_plan.hpp"

#include "engine/engine.hpp"
#include "engine/plan/guard_zones.hpp"
#include "engine/plan/launch_checks.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace compute::detail {

namespace {

void check_allocation(const device& info, std::size_t bytes) {
  if (bytes > info.max_allocation)
    throw failure{
        errc::out_of_memory,
        fmt::format("{} bytes are more global memory than the device allocates at once ({})", bytes,
                    info.max_allocation)};
}

} // namespace

block_kind image_block(const image_shape& shape) {
  const auto bytes = checked_multiply(checked_product(shape.size), shape.format.size());
  // OpenCL has no empty image, so an empty buffer stands in for it.
  return bytes == 0 ? block_kind{} : block_kind{bytes, shape};
}

const std::shared_ptr<engine>& owner_of(const device_memory& memory) {
  if (!memory.root)
    throw failure{errc::invalid_argument, "the handle is null: it refers to no memory"};
  return memory.root->owner;
}

void job_plan::count(std::size_t bytes) {
  const auto& info = owner->info();
  total_bytes_ += bytes;
  if (total_bytes_ > info.global_memory)
    throw failure{errc::out_of_memory,
                  fmt::format("the work needs {} bytes of global memory, and the device has {}",
                              total_bytes_, info.global_memory)};
}

void job_plan::begin_part(std::shared_ptr<const std::string> name) {
  parts.emplace_back(steps.size(), std::move(name));
  total_bytes_ = 0;
}

void job_plan::clear() noexcept {
  slots.clear();
  steps.clear();
  values.clear();
  parts.clear();
  loop.reset();
  jumps = false;
  alike.reset();
  written_once.reset();
  guardable = true;
  total_bytes_ = 0;
}

void job_plan::check_total() {
  total_bytes_ = 0;
  for (const auto& memory : slots)
    count(memory.kind.bytes);
}

region job_plan::add(slot memory, std::size_t bytes) {
  if (!memory.resident)
    check_allocation(owner->info(), memory.kind.bytes);
  count(memory.kind.bytes);
  if (slots.empty())
    slots.reserve(4);
  slots.push_back(std::move(memory));
  return {slots.size() - 1, 0, bytes};
}

region job_plan::use(const device_memory& memory, usage how) {
  if (const auto& first = owner_of(memory); first != owner) {
    if (first && &first->totals() != &owner->totals())
      throw failure{errc::invalid_argument, "the memory belongs to another manager"};
    check_allocation(owner->info(), memory.root->kind.bytes);
    if (!memory.root->kind.image.size.empty())
      owner->open().check_image(memory.root->kind.image);
  }
  if (how == usage::unordered)
    memory.root->read_unordered = true;
  if (how == usage::overwrite && (memory.offset > 0 || memory.bytes < memory.root->size))
    how = usage::write;
  const auto known = std::find_if(slots.begin(), slots.end(),
                                  [&](const slot& x) { return x.resident == memory.root; });
  if (known == slots.end())
    return add({.kind = memory.root->kind, .resident = memory.root, .use = how}, 0)
        .part(memory.offset, memory.bytes);
  if (known->use != usage::overwrite)
    known->use = std::min(std::max(known->use, how), usage::write);
  return {static_cast<std::size_t>(known - slots.begin()), memory.offset, memory.bytes};
}

region job_plan::upload(host_memory source, std::size_t capacity) {
  const auto bytes = source.bytes;
  return add({.kind = {std::max(bytes, capacity)}, .source = std::move(source)}, bytes);
}

region job_plan::scratch(const block_kind& kind) {
  return add({.kind = kind}, kind.bytes);
}

device_memory job_plan::allocate(const block_kind& kind, std::size_t bytes) {
  check_allocation(owner->info(), kind.bytes);
  return {std::make_shared<allocation>(owner, kind, bytes), 0, bytes};
}

void job_plan::download(region memory, host_factory make, bool same_container) {
  auto& target = slots[memory.slot];
  target.downloads = true;
  target.make_result = make;
  if (same_container && target.source.exclusive)
    target.result = target.source;
  target.result.bytes = memory.bytes;
}

argument job_plan::bytes_value(std::span<const std::byte> bytes) {
  values.insert(values.end(), bytes.begin(), bytes.end());
  return {argument::kind::value, {0, values.size() - bytes.size(), bytes.size()}};
}

void job_plan::note_write(region memory) {
  auto& target = slots[memory.slot];
  target.use = std::max(target.use, usage::may_write);
}

void job_plan::reform_image(argument& image, image_form form, std::vector<copy_step>& copies_back) {
  auto kind = slots[image.where.slot].kind;
  auto& size = kind.image.size;
  if (form == image_form::line && size[1] != 1)
    throw failure{errc::invalid_argument,
                  fmt::format("a 1D image has one row, and this one has {}", size[1])};
  if (form <= image_form::line_buffer)
    size = {size[0] * size[1], 1};
  kind.form = form;
  // OpenCL copies between images only where their regions have one shape, so most pass through a
  // buffer. NVIDIA refuses to fill an array of lines from one.
  std::vector way{image.where, scratch(kind)};
  if (form != image_form::line_array)
    way.insert(way.begin() + 1, scratch({kind.bytes}));
  for (std::size_t i = 1; i < way.size(); ++i)
    copy(way[i - 1], way[i]);
  for (auto i = way.size() - 1; image.written && i > 0; --i)
    copies_back.push_back({way[i], way[i - 1]});
  image.where = way.back();
}

void job_plan::launch(const std::shared_ptr<kernel_object>& kernel, const nd_range& range,
                      std::vector<argument> arguments, std::optional<cutting> cut) {
  const auto fitted = fit_range(*kernel, range);
  if (checked_product(fitted.global) == 0)
    return;
  check_arguments(*kernel, arguments);
  const auto is_memory = [](const argument& x) { return x.is == argument::kind::memory; };
  std::vector<copy_step> copies_back;
  for (std::size_t i = 0; i < arguments.size(); ++i)
    if (const auto form = image_form_of(kernel->info.parameters[i]); form > image_form::usual)
      reform_image(arguments[i], *form, copies_back);
  for (auto& next : arguments) {
    if (!is_memory(next))
      continue;
    const auto slice = next.where;
    auto& memory = slots[slice.slot];
    memory.host_alignment = std::max(memory.host_alignment, kernel->program->host_alignment);
    if (next.written)
      note_write(slice);
    if (!memory.resident || slice.bytes == memory.resident->size ||
        (slice.bytes > 0 && memory.resident->divisible &&
         slice.offset % owner->info().alignment == 0))
      continue;
    // The device cannot address this slice. All arguments that name it share one copy.
    const auto aligned = scratch({slice.bytes});
    copy(slice, aligned);
    bool written = false;
    for (auto& same : arguments) {
      if (is_memory(same) && same.where == slice) {
        same.where = aligned;
        written = written || same.written;
      }
    }
    if (written)
      copies_back.push_back({aligned, slice});
  }
  if (guardable && owner->options().check)
    add_guarded_launch(*this, {kernel, fitted, std::move(arguments), cut});
  else
    steps.emplace_back(launch_step{kernel, fitted, std::move(arguments), cut});
  for (const auto& back : copies_back)
    copy(back.from, back.to);
}

void job_plan::copy(region from, region to) {
  if (from.bytes == 0 || from == to)
    return;
  if (overlap(from, to)) {
    const auto between = scratch({from.bytes});
    copy(from, between);
    from = between;
  }
  note_write(to);
  steps.emplace_back(copy_step{from, to});
}

void job_plan::copy_block(const block_copy_step& block) {
  const auto bytes = checked_product(block.size);
  if (bytes == 0)
    return;
  note_write(block.to);
  if (block.from.slot != block.to.slot) {
    steps.emplace_back(block);
    return;
  }
  // Within one buffer, OpenCL refuses both overlap and different pitches.
  const auto between = scratch({bytes});
  const auto tight = tight_pitches(block.size);
  copy_block({block.from, block.from_pitches, between, tight, block.size});
  copy_block({between, tight, block.to, block.to_pitches, block.size});
}

void job_plan::fill(region to, std::span<const std::byte> pattern) {
  if (to.bytes == 0)
    return;
  note_write(to);
  const auto size = pattern.size();
  if (std::has_single_bit(size) && size <= 128 && to.offset % size == 0) {
    steps.emplace_back(fill_step{to, bytes_value(pattern).where});
    return;
  }
  // The driver cannot fill with this pattern, so one element is written and then doubled.
  auto first = allocate_host(size, {});
  std::copy(pattern.begin(), pattern.end(), first.data);
  copy(upload(std::move(first)), to.part(0, size));
  for (auto done = size; done < to.bytes; done *= 2) {
    const auto next = std::min(done, to.bytes - done);
    copy(to.part(0, next), to.part(done, next));
  }
}

void job_plan::zero(region to) {
  if (!slots[to.slot].kind.image.size.empty()) {
    const auto zeros = scratch({to.bytes});
    zero(zeros);
    copy(zeros, to);
    return;
  }
  static constexpr std::array<std::byte, 16> zeros{};
  const auto width = std::size_t{1} << std::countr_zero(to.offset | to.bytes | zeros.size());
  fill(to, std::span{zeros}.first(width));
}

void job_plan::check(region status, std::function<void(std::span<const std::byte>)> verify) {
  const auto copied = scratch({status.bytes});
  copy(status, copied);
  download(copied, nullptr);
  slots[copied.slot].check = std::move(verify);
}

bool job_plan::changes_resident() const noexcept {
  return std::any_of(slots.begin(), slots.end(), [](const slot& memory) {
    return memory.resident && memory.use >= usage::write;
  });
}

std::size_t job_plan::transient_bytes() const noexcept {
  std::size_t bytes = 0;
  for (const auto& memory : slots)
    bytes += memory.resident ? 0 : memory.kind.bytes;
  return bytes;
}

} // namespace compute::detail
