#pragma once

#include "compute/internal/runtime/job.hpp"
#include "compute/internal/runtime/transfer.hpp"

namespace compute::detail {

/// Gives a job's slots their memory, and moves its large host values.
class staging {
public:
  explicit staging(device_context& device) : device_{device} {}

  /// Prepares a job if the pool has all that it needs at hand. Never blocks.
  bool try_prepare(job& subject);

  /// Allocates and uploads. For one thread.
  void prepare(job& subject);

  /// Downloads the large results of a job that has run. For one thread.
  void collect(job& subject);

private:
  /// Makes a slot's source or result its memory, if the device and the values allow it.
  bool use_in_place(slot& memory, binding& bound);

  device_context& device_;
  thread_pool helpers_{2 * (transfer::lane_count() - 1)};
  transfer upload_{device_, helpers_, transfer::direction::upload};
  transfer download_{device_, helpers_, transfer::direction::download};
};

/// Gives a slot the container for its result, unless it has one.
void make_result(slot& memory, const device_context& device);

} // namespace compute::detail
