#include "compute/values/half.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace compute {

namespace {

constexpr int sign_bit = 0x8000;
constexpr int infinity_bits = 0x7c00;
constexpr int nan_bits = 0x7e00;
constexpr int fraction_digits = 10;
constexpr int least_exponent = -14;

int magnitude_bits(double value) {
  if (std::isnan(value))
    return nan_bits;
  if (value >= 65520.0) // Halfway between the largest half and 2^16.
    return infinity_bits;
  const int exponent = value == 0 ? least_exponent : std::max(std::ilogb(value), least_exponent);
  const auto steps =
      static_cast<int>(std::nearbyint(std::ldexp(value, fraction_digits - exponent)));
  // The leading one in `steps` adds one to the exponent field, and so does a carry.
  return ((exponent - least_exponent) << fraction_digits) + steps;
}

} // namespace

half::half(double value) noexcept
    : bits{static_cast<std::uint16_t>((std::signbit(value) ? sign_bit : 0) |
                                      magnitude_bits(std::fabs(value)))} {}

half::operator float() const noexcept {
  const int magnitude = bits & ~sign_bit;
  float value = magnitude == infinity_bits ? std::numeric_limits<float>::infinity()
                                           : std::numeric_limits<float>::quiet_NaN();
  if (magnitude < infinity_bits) {
    const int scale = std::max((magnitude >> fraction_digits) - 1, 0);
    value = std::ldexp(static_cast<float>(magnitude - (scale << fraction_digits)),
                       scale + least_exponent - fraction_digits);
  }
  return (bits & sign_bit) != 0 ? -value : value;
}

} // namespace compute
