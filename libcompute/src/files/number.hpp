#pragma once

#include "compute/values/bfloat16.hpp"

#include <cmath>
#include <concepts>
#include <limits>
#include <optional>
#include <utility>

namespace compute::files {

inline double to_double(half value) noexcept {
  return static_cast<float>(value);
}

inline double to_double(bfloat16 value) noexcept {
  return static_cast<float>(value);
}

template <class T>
double to_double(T value) noexcept {
  return static_cast<double>(value);
}

/// Returns the `To` that equals `value`, if there is one. Every float type has a NaN.
template <class To, class From>
std::optional<To> exact_cast(From value) noexcept {
  if constexpr (std::integral<From> && std::integral<To>) {
    if (std::in_range<To>(value))
      return static_cast<To>(value);
  } else if constexpr (std::integral<To>) {
    // Both bounds are exact as doubles, which the largest 64-bit integers are not.
    constexpr auto least = static_cast<double>(std::numeric_limits<To>::min());
    constexpr auto end = 2 * static_cast<double>((std::numeric_limits<To>::max() >> 1) + 1);
    const double wide = to_double(value);
    if (wide >= least && wide < end && static_cast<double>(static_cast<To>(wide)) == wide)
      return static_cast<To>(wide);
  } else if constexpr (std::integral<From>) {
    const auto result = static_cast<To>(to_double(value));
    if (exact_cast<From>(result) == value)
      return result;
  } else {
    const double wide = to_double(value);
    const auto result = static_cast<To>(wide);
    if (to_double(result) == wide || std::isnan(wide))
      return result;
  }
  return std::nullopt;
}

/// Returns the nearest value of the float type `To`, unless a finite `value` would overflow.
template <class To>
std::optional<To> rounding_cast(double value) noexcept {
  const auto result = static_cast<To>(value);
  if (std::isinf(to_double(result)) && !std::isinf(value))
    return std::nullopt;
  return result;
}

} // namespace compute::files
