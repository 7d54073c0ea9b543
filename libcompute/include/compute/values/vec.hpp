#pragma once

#include "compute/values/half.hpp"

#include <cstddef>
#include <cstdint>

namespace compute {

/// An OpenCL vector: `vec<float, 4>` is `float4`. Three lanes take the room of four.
template <class T, std::size_t N>
struct vec {
  static_assert(N == 2 || N == 3 || N == 4 || N == 8 || N == 16,
                "compute::vec: OpenCL vectors have 2, 3, 4, 8 or 16 lanes");

  constexpr T& operator[](std::size_t lane) noexcept { return lanes[lane]; }

  constexpr const T& operator[](std::size_t lane) const noexcept { return lanes[lane]; }

  friend constexpr bool operator==(const vec& x, const vec& y) noexcept {
    for (std::size_t lane = 0; lane < N; ++lane)
      if (!(x[lane] == y[lane]))
        return false;
    return true;
  }

  /// Aligned as on the device, so that a struct with a vector has the same layout on both sides.
  alignas(sizeof(T) * (N == 3 ? 4 : N)) T lanes[N == 3 ? 4 : N];
};

/// Gives each vector type its OpenCL name, from `char2` to `double16`.
#define COMPUTE_VECTOR_NAMES(name, type)                                                           \
  using name##2 = vec<type, 2>;                                                                    \
  using name##3 = vec<type, 3>;                                                                    \
  using name##4 = vec<type, 4>;                                                                    \
  using name##8 = vec<type, 8>;                                                                    \
  using name##16 = vec<type, 16>;

COMPUTE_VECTOR_NAMES(char, std::int8_t)
COMPUTE_VECTOR_NAMES(uchar, std::uint8_t)
COMPUTE_VECTOR_NAMES(short, std::int16_t)
COMPUTE_VECTOR_NAMES(ushort, std::uint16_t)
COMPUTE_VECTOR_NAMES(int, std::int32_t)
COMPUTE_VECTOR_NAMES(uint, std::uint32_t)
COMPUTE_VECTOR_NAMES(long, std::int64_t)
COMPUTE_VECTOR_NAMES(ulong, std::uint64_t)
COMPUTE_VECTOR_NAMES(half, half)
COMPUTE_VECTOR_NAMES(float, float)
COMPUTE_VECTOR_NAMES(double, double)

#undef COMPUTE_VECTOR_NAMES

} // namespace compute
