#pragma once

#include "engine/job.hpp"
#include "memory/transfer.hpp"

namespace compute::detail {

/// Gives a job's slots their memory, and moves its large host values.
class staging {
public:
  explicit staging(device_context& device) : device_{device} {}

  /// Prepares a job if the pool has all that it needs at hand. Never blocks. A job that is
  /// `alone` has nothing to overlap with, so its pinned values skip the threads that prepare.
  bool try_prepare(job& subject, bool alone);

  /// Allocates and uploads. For one thread.
  void prepare(job& subject);

  /// Downloads the large results of a job that has run. For one thread.
  void collect(job& subject);

private:
  /// Tells whether all large values of a job are pinned, once its results have their memory.
  bool try_pin(job& subject) const;

  /// Makes a slot's source or result its memory, if the device and the values allow it.
  bool use_in_place(slot& memory, binding& bound);

  device_context& device_;
  transfer upload_{device_, transfer::direction::upload};
  transfer download_{device_, transfer::direction::download};
};

/// Gives the slots that are not in a slab their memory from the pool, which may have to allocate.
void bind_memory(job& subject, device_context& device);

/// The same, but if the pool does not have all at hand, it returns false and leaves them without
/// any.
bool try_bind_memory(job& subject, device_context& device);

/// Gives a slot the container for its result, unless it has one.
void make_result(slot& memory, const device_context& device);

/// Does the same for a job that has run. A vector of the request that is no longer needed serves
/// as that container if it fits.
void make_result(job& subject, slot& memory, const device_context& device);

} // namespace compute::detail
