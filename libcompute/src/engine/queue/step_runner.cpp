#include "engine/queue/step_runner.hpp"

#include "engine/queue/recorded_run.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// Returns the sub-buffers that an argument is one of, or null if it is all of its slot.
driver::sub_buffers* views_for(const job& subject, const argument& given) {
  if (!needs_sub_buffer(subject.plan, given))
    return nullptr;
  const auto& root = subject.plan.slots[given.where.slot].resident;
  return &(root ? root->storage() : *subject.bindings[given.where.slot].storage).views;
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

bool needs_sub_buffer(const job_plan& plan, const argument& given) {
  if (given.is != argument::kind::memory)
    return false;
  const auto& root = plan.slots[given.where.slot].resident;
  return root ? given.where.bytes != root->size : given.where.offset != 0;
}

bool may_block(const job& subject, const launch_step& launch) {
  return !launch.kernel->loaded.load(std::memory_order_relaxed) ||
         std::any_of(launch.arguments.begin(), launch.arguments.end(), [&](const argument& given) {
           const auto* const views = views_for(subject, given);
           return views != nullptr && views->is_full();
         });
}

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
  for (const auto& given : next.arguments) {
    if (auto* const views = views_for(subject, given); views != nullptr && views->is_full()) {
      device.queue().finish();
      views->clear();
    }
  }
  for (std::size_t i = 0; i < next.arguments.size(); ++i) {
    const auto& [is, where, written] = next.arguments[i];
    if (auto* const views = views_for(subject, next.arguments[i]))
      kernel.set(i, views->find(subject.bindings[where.slot].object, where.offset, where.bytes));
    else if (is == argument::kind::memory)
      kernel.set(i, subject.bindings[where.slot].object);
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
