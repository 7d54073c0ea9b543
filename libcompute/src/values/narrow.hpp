#pragma once

#include "compute/values/bfloat16.hpp"
#include "compute/values/precision.hpp"

/// The 16-bit floats, where their type is known only at run time.
namespace compute::detail {

/// Reads a value of a type that `is_narrow`, from memory of any alignment.
float load_narrow(const element_type& type, const std::byte* from) noexcept;

/// Returns the bits of the nearest value of such a type.
std::uint16_t narrow_bits(const element_type& type, double value) noexcept;

/// Returns that nearest value.
inline float round_through(const element_type& type, double value) noexcept {
  const auto bits = narrow_bits(type, value);
  return load_narrow(type, reinterpret_cast<const std::byte*>(&bits));
}

/// Returns the type that a precision rounds the factors to on every device, if there is one.
constexpr std::optional<element_type> narrow_type_of(matmul_precision precision) noexcept {
  if (precision == matmul_precision::fp16)
    return element_type_of<half>;
  return precision == matmul_precision::bf16 ? std::optional{element_type_of<bfloat16>}
                                             : std::nullopt;
}

/// Returns the precision in which factors of these types are multiplied unless another is asked
/// for.
constexpr matmul_precision own_precision(const element_type& a, const element_type& b) noexcept {
  if (a != b || !is_narrow(a))
    return matmul_precision::full;
  return a == element_type_of<half> ? matmul_precision::fp16 : matmul_precision::bf16;
}

/// Returns such as `tf32`. That of `full` is `fp32`.
std::string_view name_of(matmul_precision precision);

} // namespace compute::detail
