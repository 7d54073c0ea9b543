#pragma once

#include "engine/job.hpp"
#include "memory/device_context.hpp"

namespace compute::detail {

/// A driver may make its caller wait if it is given more commands at once.
constexpr std::size_t quick_step_count = 256;

/// Tells whether a kernel gets only a part of a slot.
bool needs_sub_buffer(const job_plan& plan, const argument& given);

/// Tells whether a launch may have to load its kernel, or wait until sub-buffers can be released.
bool may_block(const job& subject, const launch_step& launch);

/// Enqueues a step of a job whose slots are bound. It gives `done` its event if that is not null.
struct step_runner {
  void operator()(const launch_step& next) const { launch(next, 0, std::nullopt); }
  void operator()(const copy_step& next) const;
  void operator()(const block_copy_step& next) const;
  void operator()(const fill_step& next) const;
  void operator()(const native_step& next) const;
  void operator()(const recorded_step& next) const;
  void operator()(const swap_step& next) const;

  /// The engine takes a jump between two slices.
  void operator()(const jump_step&) const {}

  /// Launches the runs from `first` on, up to `end` if that is given.
  void launch(const launch_step& next, std::size_t first, std::optional<std::size_t> end) const;

  /// The two halves of a launch, for a kernel object that no other thread uses.
  void set_arguments(const launch_step& next) const;
  void start(const launch_step& next, const nd_range& range) const;

  driver::queue& queue() const noexcept { return device.queue(lane); }
  driver::address address_of(region memory) const;
  std::span<const std::byte> value_at(region place) const;

  device_context& device;
  std::size_t lane;
  job& subject;
  driver::event* done;
};

} // namespace compute::detail
