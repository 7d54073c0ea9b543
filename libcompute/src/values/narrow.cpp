#include "values/narrow.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace compute {

namespace {

constexpr int sign_bit = 0x8000;

struct narrow_format {
  constexpr int infinity_bits() const {
    return (sign_bit - 1) >> fraction_digits << fraction_digits;
  }

  std::uint16_t round(double value) const {
    return static_cast<std::uint16_t>((std::signbit(value) ? sign_bit : 0) |
                                      magnitude_bits(std::fabs(value)));
  }

  int magnitude_bits(double value) const {
    if (!std::isfinite(value))
      return infinity_bits() | (std::isnan(value) ? 1 << (fraction_digits - 1) : 0);
    const int exponent = value == 0 ? least_exponent : std::max(std::ilogb(value), least_exponent);
    const auto steps =
        static_cast<int>(std::nearbyint(std::ldexp(value, fraction_digits - exponent)));
    // The leading one in `steps` adds one to the exponent field, and so does a carry.
    return std::min(((exponent - least_exponent) << fraction_digits) + steps, infinity_bits());
  }

  int fraction_digits;
  int least_exponent;
};

constexpr narrow_format half_format{10, -14};
constexpr narrow_format bfloat16_format{7, -126};

} // namespace

half::half(double value) noexcept : bits{half_format.round(value)} {}

half::operator float() const noexcept {
  const auto [fraction_digits, least_exponent] = half_format;
  const int magnitude = bits & ~sign_bit;
  float value = magnitude == half_format.infinity_bits() ? std::numeric_limits<float>::infinity()
                                                         : std::numeric_limits<float>::quiet_NaN();
  if (magnitude < half_format.infinity_bits()) {
    const int scale = std::max((magnitude >> fraction_digits) - 1, 0);
    value = std::ldexp(static_cast<float>(magnitude - (scale << fraction_digits)),
                       scale + least_exponent - fraction_digits);
  }
  return (bits & sign_bit) != 0 ? -value : value;
}

bfloat16::bfloat16(double value) noexcept : bits{bfloat16_format.round(value)} {}

bfloat16::operator float() const noexcept {
  return std::bit_cast<float>(std::uint32_t{bits} << 16U);
}

float detail::load_narrow(const element_type& type, const std::byte* from) noexcept {
  std::uint16_t bits = 0;
  std::memcpy(&bits, from, sizeof bits);
  return type == element_type_of<half> ? static_cast<float>(std::bit_cast<half>(bits))
                                       : static_cast<float>(std::bit_cast<bfloat16>(bits));
}

std::uint16_t detail::narrow_bits(const element_type& type, double value) noexcept {
  return (type == element_type_of<half> ? half_format : bfloat16_format).round(value);
}

std::string_view detail::name_of(matmul_precision precision) {
  static constexpr std::array names{"fp32", "tf32", "tf32x3", "fp16", "bf16"};
  return names.at(static_cast<std::size_t>(precision));
}

} // namespace compute
