#pragma once

#include <cstdint>

namespace compute {

/// How exactly `float` matrices are multiplied. The sums are `float` in each case.
enum class matmul_precision : std::uint8_t {
  full,   ///< The arithmetic of the element type.
  tf32,   ///< Tensor cores may round the factors to 11 significant bits.
  tf32x3, ///< They may take three such products for each, which is about as exact as `full`.
  fp16,   ///< The factors are rounded to `half`, on every device.
  bf16,   ///< The factors are rounded to `bfloat16`, on every device.
};

} // namespace compute
