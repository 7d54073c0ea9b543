#pragma once

#include "compute/values/nd_range.hpp"
#include "driver/handles.hpp"

#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

namespace compute::driver {

/// Keeps the launches of one kernel from overlapping where `quirks::mixes_up_ranges` forbids that.
/// Any thread may use it.
class launch_turns {
public:
  /// Returns the process's only one for this name. The driver shares a kernel's code among all
  /// programs of the same text, on all its devices.
  static std::shared_ptr<launch_turns> of(const std::string& code);

  /// Has `start` enqueue a launch, behind those in other queues that must not run beside it.
  void take(_cl_command_queue* queue, const nd_range& range, const std::function<void()>& start);

private:
  /// The launches in one queue that may not have ended.
  struct pending {
    _cl_command_queue* queue;
    event last;
    /// Nothing if they do not all agree.
    std::optional<nd_range> range;
  };

  std::mutex mutex_;
  std::vector<pending> queues_;
};

} // namespace compute::driver
