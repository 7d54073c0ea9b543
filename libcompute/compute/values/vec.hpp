#pragma once

#include <cstddef>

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

} // namespace compute
