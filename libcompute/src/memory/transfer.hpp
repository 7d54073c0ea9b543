#pragma once

#include "compute/runtime/operand.hpp"
#include "driver/job_trace.hpp"
#include "memory/device_context.hpp"

namespace compute::detail {

/// Moves large host values in one direction, on a queue of its own. One thread uses it, and waits.
///
/// Pinned memory goes in one command. Other memory goes in chunks through several lanes, each with
/// a pinned block, so that copies on the host overlap with each other and with the transfers.
class transfer {
public:
  enum class direction { upload, download };

  transfer(device_context& device, direction way)
      : device_{device}, way_{way}, queue_{device.context()} {}

  void run(const host_memory& host, driver::memory_ref object, job_trace* trace);

private:
  /// Returns how many threads should copy at once on this host.
  static std::size_t lane_count();

  void move(std::byte* host, driver::address place, std::size_t bytes, job_trace* trace);

  device_context& device_;
  direction way_;
  driver::queue queue_;
  std::vector<std::unique_ptr<block>> lanes_;
  thread_pool helpers_{lane_count() - 1};
};

} // namespace compute::detail
