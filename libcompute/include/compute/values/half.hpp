#pragma once

#include <cstdint>

namespace compute {

/// An IEEE 754 16-bit float, for storage. Kernels use it through `vload_half` and `vstore_half`.
struct half {
  half() = default;

  /// Rounds to the nearest value, ties to even.
  explicit half(double value) noexcept;

  /// Converts exactly.
  explicit operator float() const noexcept;

  /// Compares the bits.
  friend bool operator==(half, half) = default;

  std::uint16_t bits = 0;
};

} // namespace compute
