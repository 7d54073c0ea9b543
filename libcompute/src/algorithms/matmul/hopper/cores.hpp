#pragma once

#include "algorithms/matmul/multiplier.hpp"

/// The kinds of arithmetic that the kernels for Hopper have. See hopper.cl.
namespace compute::detail {

/// Which way a core needs a factor to lie in memory.
enum class direction : std::uint8_t { along_k, outer, either };

struct hopper_core {
  /// Its tuning family, without the strategy and the bits.
  const char* family;
  std::string_view text;
  /// An element in local memory, and the copy engine's code for it.
  element_type tile_type;
  std::size_t map_type;
  direction a;
  direction b;
  /// The rows of the tiles for large products, and for those that have too few such tiles.
  std::size_t tall;
  std::size_t low;
  /// The multiplications that a compute unit does in a microsecond with each, roughly.
  double tall_rate;
  double low_rate;
  bool uses_wgmma = true;
  /// Two if A is split into a high and a low part.
  std::size_t a_parts = 1;

  /// Returns the most stages that fit into local memory.
  std::size_t most_stages(std::size_t height) const;

  kernel_family tuning(const family_key& key) const;
};

/// Returns null for integers.
const hopper_core* hopper_core_for(const element_type& sum, matmul_precision precision);

} // namespace compute::detail
