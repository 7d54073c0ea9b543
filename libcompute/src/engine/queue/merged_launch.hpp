#pragma once

#include "engine/queue/slab.hpp"

namespace compute::detail {

/// Returns a number that jobs share if they can run as one launch, and zero if this one cannot. Its
/// slots must have been assigned to the slab.
std::size_t merge_key_of(const job& subject);

/// Requests that run as one launch. Their arrays lie in a row in the slab, as those of one job.
class merged_launch {
public:
  /// Tells whether a job has the same key as the members, and does the same to its units.
  bool takes(const job& subject) const;

  /// Plans `whole` and gives it its scratch memory. Returns false if the members must run apart.
  /// `room` is what the slab has beyond their needs, and what this takes is subtracted.
  bool prepare(device_context& device, std::size_t& room, bool may_block) noexcept;

  /// Copies the members' sources to the places that `whole` has got, and notes their own places.
  void gather(const slab& carrier, counters& totals);

  /// Forgets the members, and gives back all memory.
  void clear() noexcept;

  std::vector<job*> members;
  job whole{nullptr};

private:
  /// One array of each member, and the slot of `whole` that holds them all.
  struct shared_array {
    std::size_t own_slot;
    std::size_t unit_bytes;
    region all;
  };

  void plan();

  std::vector<shared_array> arrays_;
};

} // namespace compute::detail
