#include "compute/internal/runtime/step_runner.hpp"

#include "compute/internal/runtime/recorded_run.hpp"
#include "compute/values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// Returns the buffer for a kernel's argument. Arguments with the same slice get the same one.
driver::memory_ref object_of(job& subject, region memory) {
  auto& slices = subject.slices;
  const auto& root = subject.plan.slots[memory.slot].resident;
  auto* const whole = subject.bindings[memory.slot].object;
  if (root ? memory.bytes == root->size : memory.offset == 0)
    return whole;
  for (const auto& [slice, object] : slices)
    if (slice == memory)
      return object.get();
  return slices.emplace_back(memory, driver::make_sub_buffer(whole, memory.offset, memory.bytes))
      .second.get();
}

std::vector<driver::address> addresses_of(const step_runner& runner,
                                          std::span<const region> regions) {
  std::vector<driver::address> places;
  places.reserve(regions.size());
  for (const auto& memory : regions)
    places.push_back(runner.address_of(memory));
  return places;
}

} // namespace

driver::address step_runner::address_of(region memory) const {
  auto place = subject.bindings[memory.slot].place;
  place.offset += memory.offset;
  return place;
}

std::span<const std::byte> step_runner::value_at(region place) const {
  return std::span{subject.plan.values}.subspan(place.offset, place.bytes);
}

void step_runner::set_arguments(const launch_step& next) const {
  auto& kernel = next.kernel->object;
  for (std::size_t i = 0; i < next.arguments.size(); ++i) {
    const auto& [is, where, written] = next.arguments[i];
    if (is == argument::kind::memory)
      kernel.set(i, object_of(subject, where));
    else if (is == argument::kind::value)
      kernel.set(i, value_at(where).data(), where.bytes);
    else
      kernel.set(i, nullptr, std::max<std::size_t>(where.bytes, 1));
  }
}

void step_runner::start(const launch_step& next) const {
  try {
    device.queue().launch(next.kernel->object, next.range, done);
  } catch (const failure& error) {
    const auto& local = next.range.local;
    if (checked_product(local) > next.kernel->info.max_group_size)
      throw failure{errc::invalid_range,
                    fmt::format("the local size {} is too large for this kernel: {}",
                                to_string(local), error.what())};
    throw error.within("range " + to_string(next.range.global));
  }
  next.kernel->loaded.store(true, std::memory_order_relaxed);
  ++device.totals().launches;
}

void step_runner::operator()(const launch_step& next) const {
  set_arguments(next);
  start(next);
}

void step_runner::operator()(const copy_step& next) const {
  const auto from = address_of(next.from);
  const auto to = address_of(next.to);
  const auto& from_image = subject.plan.slots[next.from.slot].kind.image.size;
  const auto& to_image = subject.plan.slots[next.to.slot].kind.image.size;
  if (from_image.empty() && to_image.empty())
    device.queue().copy(from, to, next.from.bytes, done);
  else if (from_image.empty())
    device.queue().copy_to_image(from, to.object, to_image, done);
  else if (to_image.empty())
    device.queue().copy_from_image(from.object, to, from_image, done);
  else
    device.queue().copy_image(from.object, to.object, from_image, done);
}

void step_runner::operator()(const block_copy_step& next) const {
  device.queue().copy_block(address_of(next.from), next.from_pitches, address_of(next.to),
                            next.to_pitches, next.size, done);
}

void step_runner::operator()(const fill_step& next) const {
  device.queue().fill(address_of(next.to), value_at(next.pattern), next.to.bytes, done);
}

void step_runner::operator()(const native_step& next) const {
  try {
    next.call(device.queue().native(), addresses_of(*this, next.regions));
  } catch (...) {
    throw current_failure(errc::function_failed);
  }
}

void step_runner::operator()(const recorded_step& next) const {
  next.run->enqueue(device, addresses_of(*this, next.regions), done);
}

} // namespace compute::detail
