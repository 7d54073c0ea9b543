#pragma once

#include "driver/command_buffer.hpp"
#include "engine/job.hpp"
#include "memory/device_context.hpp"

namespace compute::detail {

struct step_runner;

/// Steps that many jobs run unchanged, on resident memory and without sub-buffers. Each launch has
/// a kernel object of its own, so arguments are set once, and again only if a buffer's storage has
/// changed.
class recorded_run : public std::enable_shared_from_this<recorded_run> {
public:
  /// If `native`, the driver replays the steps, as far as it safely can.
  recorded_run(job_plan steps, bool native);

  /// Adds this run to a job's work.
  void add_to(job_plan& plan);

  /// Tells whether it has run before, so that its kernels are loaded.
  bool is_bound() const noexcept { return bound_; }

  std::size_t size() const noexcept { return state_.plan.steps.size(); }

  /// Returns the largest part of the device that one of its steps takes.
  double width() const noexcept { return width_; }

  /// Enqueues it as `outer` would a step. Gets the memory of the regions that `add_to` listed.
  void enqueue(const step_runner& outer, std::span<const driver::address> places);

private:
  void bind(const step_runner& outer, std::span<const driver::address> places);
  void bind_or_emulate(const step_runner& outer, std::span<const driver::address> places);

  /// Jobs on different lanes may run it.
  std::mutex mutex_;
  job state_;
  bool wants_native_;
  std::atomic<bool> bound_{false};
  /// Keeps the bound objects' addresses from being given to others.
  std::vector<driver::memory> retained_;
  std::optional<driver::command_buffer> native_;
  /// The lane that `native_` was recorded for.
  std::size_t lane_ = 0;
  std::size_t launches_ = 0;
  double width_ = 0;
};

} // namespace compute::detail
