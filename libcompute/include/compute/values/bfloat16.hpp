#pragma once

#include "compute/values/element.hpp"

namespace compute {

/// The upper 16 bits of a `float`, for storage: the same range, with 8 significant bits. A kernel
/// of yours takes it as `ushort`.
struct bfloat16 {
  bfloat16() = default;

  /// Rounds to the nearest value, ties to even.
  explicit bfloat16(double value) noexcept;

  /// Converts exactly.
  explicit operator float() const noexcept;

  /// Compares the bits.
  friend bool operator==(bfloat16, bfloat16) = default;

  std::uint16_t bits = 0;
};

template <>
inline constexpr element_type element_type_of<bfloat16>{element_kind::brain_float, 2};

} // namespace compute
