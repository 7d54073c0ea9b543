#pragma once

#include "compute/values/nd_range.hpp"

namespace compute {

/// A rectangle or box in a buffer that is seen as a 2D or 3D array. All values count elements.
struct array_block {
  /// The size of the whole array: its width, height and depth.
  dims array{};
  /// The block's first corner. If empty, the array's.
  dims origin{};
  /// The block's width, height and depth.
  dims size{};
};

} // namespace compute
