#pragma once

#include "compute/values/half.hpp"
#include "compute/values/vec.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace compute {

/// A type that can be copied to a device as it is: a number, a `vec`, or a plain struct.
template <class T>
concept element = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::is_array_v<T> &&
                  !std::is_const_v<T> && !std::is_same_v<T, bool>;

/// The family of an element type.
enum class element_kind : std::uint8_t {
  unknown, ///< A device type that could not be inspected.
  raw,     ///< `std::byte` on the host, `void` on the device.
  signed_integer,
  unsigned_integer,
  floating_point,
  structure,
  brain_float, ///< `bfloat16`.
};

/// An element type, known at run time.
struct element_type {
  element_kind kind = element_kind::unknown;
  /// Bytes per element, with padding. Zero if unknown.
  std::size_t size = 0;
  /// More than 1 for a vector.
  std::size_t lanes = 1;

  /// Returns the type of one lane.
  constexpr element_type scalar() const noexcept { return {kind, size / (lanes == 3 ? 4 : lanes)}; }

  /// Returns the vector of `count` such scalars, or the scalar itself for 1.
  constexpr element_type vector(std::size_t count) const noexcept {
    return {kind, size * (count == 3 ? 4 : count), count};
  }

  friend bool operator==(const element_type&, const element_type&) = default;
};

/// Returns the OpenCL C name, such as `uint4`.
std::string to_string(const element_type& type);

namespace detail {

template <class T>
constexpr element_type describe(const T*) {
  if constexpr (std::is_same_v<T, std::byte>)
    return {element_kind::raw, 1};
  else if constexpr (std::is_enum_v<T>)
    return describe(static_cast<const std::underlying_type_t<T>*>(nullptr));
  else if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, half>)
    return {element_kind::floating_point, sizeof(T)};
  else if constexpr (std::is_integral_v<T>)
    return {std::is_signed_v<T> ? element_kind::signed_integer : element_kind::unsigned_integer,
            sizeof(T)};
  else
    return {element_kind::structure, sizeof(T)};
}

template <class T, std::size_t N>
constexpr element_type describe(const vec<T, N>*) {
  return describe(static_cast<const T*>(nullptr)).vector(N);
}

/// Tells whether it is `half` or `bfloat16`.
constexpr bool is_narrow(const element_type& type) noexcept {
  return type.size == 2 && type.lanes == 1 &&
         (type.kind == element_kind::floating_point || type.kind == element_kind::brain_float);
}

/// Reads the name of a built-in OpenCL C type.
std::optional<element_type> parse_element_type(std::string_view name);

/// Tells whether data of type `host` may be passed where a kernel declares `device`.
bool matches(const element_type& host, const element_type& device, bool pointer);

} // namespace detail

/// Describes `T`.
template <element T>
inline constexpr element_type element_type_of = detail::describe(static_cast<const T*>(nullptr));

} // namespace compute
