#include "engine/queue/step_runner.hpp"

#include "engine/queue/recorded_run.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// Returns the block that an argument is a sub-buffer of, or null if it is all of its slot.
block* parent_of(const job& subject, const argument& given) {
  if (!needs_sub_buffer(subject.plan, given))
    return nullptr;
  const auto& root = subject.plan.slots[given.where.slot].resident;
  return root ? &root->storage() : subject.bindings[given.where.slot].storage.get();
}

bool is_crowded(const block* parent) {
  return parent != nullptr && parent->views.is_full();
}

/// Releases the sub-buffers of a launch's blocks where there are too many, once no lane uses them.
/// `lock` holds the device's `views_mutex`.
void make_room(const step_runner& runner, const launch_step& next,
               std::unique_lock<std::mutex>& lock) {
  for (std::size_t i = 0; i < next.arguments.size();) {
    auto* const parent = parent_of(runner.subject, next.arguments[i++]);
    if (!is_crowded(parent))
      continue;
    // Nobody adds a use while they are full.
    const auto lanes = parent->view_lanes;
    const auto round = parent->view_rounds;
    lock.unlock();
    for (std::size_t lane = 0; lane < max_lanes; ++lane)
      if ((lanes >> lane & 1U) != 0)
        runner.device.queue(lane).finish();
    lock.lock();
    if (round == parent->view_rounds) {
      parent->views.make_room(runner.device.context().quirks());
      parent->view_lanes = 0;
      ++parent->view_rounds;
    }
    i = 0;
  }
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
         std::any_of(launch.arguments.begin(), launch.arguments.end(),
                     [&](const argument& given) { return is_crowded(parent_of(subject, given)); });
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
  for (std::size_t i = 0; i < next.arguments.size(); ++i) {
    const auto& [is, where, written] = next.arguments[i];
    if (auto* const parent = parent_of(subject, next.arguments[i])) {
      parent->view_lanes |= 1U << lane;
      kernel.set(
          i, parent->views.find(subject.bindings[where.slot].object, where.offset, where.bytes));
    } else if (is == argument::kind::memory) {
      kernel.set(i, subject.bindings[where.slot].object);
    } else if (is == argument::kind::value) {
      kernel.set(i, value_at(where).data(), where.bytes);
    } else {
      kernel.set(i, nullptr, std::max<std::size_t>(where.bytes, 1));
    }
  }
}

void step_runner::start(const launch_step& next, const nd_range& range) const {
  try {
    if (subject.witness)
      next.kernel->object.set(next.arguments.size(), subject.witness->object());
    queue().launch(next.kernel->object, range, done);
  } catch (const failure& error) {
    const auto& local = next.range.local;
    if (checked_product(local) > next.kernel->info.max_group_size)
      throw failure{errc::invalid_range,
                    fmt::format("the local size {} is too large for this kernel: {}",
                                to_string(local), error.what())};
    throw error.within("range " + to_string(next.range.global));
  }
  if (!next.kernel->loaded.load(std::memory_order_relaxed)) {
    next.kernel->loaded.store(true, std::memory_order_relaxed);
    subject.is_atypical = true;
  }
  ++device.totals().launches;
}

void step_runner::launch(const launch_step& next, std::size_t first,
                         std::optional<std::size_t> end) const {
  std::unique_lock views{device.views_mutex(), std::defer_lock};
  if (std::any_of(next.arguments.begin(), next.arguments.end(),
                  [&](const argument& given) { return needs_sub_buffer(subject.plan, given); })) {
    views.lock();
    make_room(*this, next, views);
  }
  const std::lock_guard lock{next.kernel->mutex};
  set_arguments(next);
  if (first == 0 && !end) {
    start(next, next.range);
    return;
  }
  const auto& [grain, wave, by_argument] = next.cut.value();
  const auto offset = first * grain;
  const auto items = (end ? *end * grain : next.range.global[0]) - offset;
  if (by_argument) {
    const auto group = static_cast<std::uint32_t>(first);
    next.kernel->object.set(next.arguments.size() - 1, &group, sizeof group);
    start(next, {{items}, {grain}});
    return;
  }
  // One local size for all parts spares a driver that compiles for each.
  const auto rest = items % grain;
  if (rest > 0)
    start(next, {{rest}, {}, {offset + items - rest}});
  if (items > rest)
    start(next, {{items - rest}, {grain}, {offset}});
}

void step_runner::operator()(const copy_step& next) const {
  const auto from = address_of(next.from);
  const auto to = address_of(next.to);
  const auto& from_kind = subject.plan.slots[next.from.slot].kind;
  const auto& to_kind = subject.plan.slots[next.to.slot].kind;
  const auto& from_image = from_kind.image.size;
  const auto& to_image = to_kind.image.size;
  if (from_image.empty() && to_image.empty())
    queue().copy(from, to, next.from.bytes, done);
  else if (from_image.empty())
    queue().copy_to_image(from, to.object, to_image, done);
  else if (to_image.empty())
    queue().copy_from_image(from.object, to, from_image, done);
  else if (from_kind.form == image_form::line_array || to_kind.form == image_form::line_array)
    queue().copy_lines(from.object, to.object, from_image, done);
  else
    queue().copy_image(from.object, to.object, from_image, done);
}

void step_runner::operator()(const block_copy_step& next) const {
  queue().copy_block(address_of(next.from), next.from_pitches, address_of(next.to), next.to_pitches,
                     next.size, done);
}

void step_runner::operator()(const fill_step& next) const {
  queue().fill(address_of(next.to), value_at(next.pattern), next.to.bytes, done);
}

void step_runner::operator()(const native_step& next) const {
  try {
    next.call(queue().native(), addresses_of(*this, next.regions));
  } catch (...) {
    throw current_failure(errc::function_failed);
  }
}

void step_runner::operator()(const swap_step& next) const {
  std::swap(subject.bindings[next.from.slot], subject.bindings[next.to.slot]);
}

void step_runner::operator()(const recorded_step& next) const {
  next.run->enqueue(*this, addresses_of(*this, next.regions));
}

} // namespace compute::detail
