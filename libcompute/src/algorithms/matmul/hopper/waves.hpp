#pragma once

#include <cstddef>

namespace compute::detail {

/// How the work groups of a launch share a product's tiles. A group has a compute unit to itself.
struct tile_waves {
  /// The groups that run at once. Together they take `wave * rounds` tiles that follow each other.
  std::size_t wave;
  std::size_t rounds;
  std::size_t groups;
};

/// Shares out at least one tile, so that other work soon finds room on the device: a group stays
/// briefly, or if one tile takes too long for that, a wave leaves a compute unit free.
tile_waves waves_for(std::size_t tiles, double tile_microseconds, std::size_t compute_units);

} // namespace compute::detail
