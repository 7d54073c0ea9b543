#pragma once

#include "compute/values/bfloat16.hpp"

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <vector>

/// The file formats of `compute::io` and of the program. Every error is a `std::runtime_error` of
/// one line, which starts with the path if there is one.
namespace compute::files {

/// Numbers in any number of dimensions, with their type known at run time.
struct array {
  /// One lane of a number, or a structure for records.
  element_type type;
  std::vector<std::size_t> shape;
  /// In C order and the host's byte order.
  std::vector<std::byte> bytes;
  /// Whether its file had bools, which it holds as `uint8`.
  bool holds_bools = false;
  /// The `descr` of a file of records or complex numbers, as a Python literal. Complex numbers are
  /// held as floats, with a further last axis of 2.
  std::string compound{};

  /// Returns the number of elements.
  std::size_t size() const;

  bool is_complex() const { return !compound.empty() && type.kind != element_kind::structure; }

  /// Returns the shape that a file states, which has no axis for the parts of complex numbers.
  std::span<const std::size_t> stored_shape() const {
    return std::span{shape}.first(shape.size() - (is_complex() ? 1 : 0));
  }
};

/// An array on its way into an archive.
struct named_array {
  std::string name;
  array values;
};

inline bool is_float(const element_type& type) noexcept {
  return type.kind == element_kind::floating_point || type.kind == element_kind::brain_float;
}

/// Returns the bytes of such an array. Throws if it is too large, as NumPy does even for one that
/// has an empty axis.
std::size_t data_size(const element_type& type, std::span<const std::size_t> shape);

/// Throws unless the bytes are as many as the shape says.
void check_size(const array& values);

/// Returns words such as `a (3, 4) array of float32`.
std::string describe(const element_type& type, std::span<const std::size_t> shape);

/// Returns `array::compound` for complex numbers of two such floats.
std::string complex_of(const element_type& part);

/// Returns NumPy's name, such as `float32`.
std::string dtype_name(const element_type& type);

/// Returns a Python tuple: `(3, 4)`, `(3,)` or `()`.
std::string shape_text(std::span<const std::size_t> shape);

/// Reads a `T` from memory of any alignment.
template <element T>
T load(const std::byte* from) noexcept {
  T value;
  std::memcpy(static_cast<void*>(&value), from, sizeof(T));
  return value;
}

/// Writes a `T` to memory of any alignment.
template <element T>
void store(std::byte* to, const T& value) noexcept {
  std::memcpy(to, &value, sizeof(T));
}

/// Calls `f` with `std::type_identity<T>` for the one of the listed types that `type` describes.
template <class T, class... Ts, class F>
decltype(auto) visit_among(element_type type, F& f) {
  if (type == element_type_of<T>)
    return f(std::type_identity<T>{});
  if constexpr (sizeof...(Ts) > 0)
    return visit_among<Ts...>(type, f);
  else
    throw std::runtime_error{to_string(type) + " is not a scalar number type"};
}

/// Calls `f` with `std::type_identity<T>` for the scalar type `T` that `type` describes.
template <class F>
decltype(auto) visit(element_type type, F&& f) {
  return visit_among<std::int8_t, std::uint8_t, std::int16_t, std::uint16_t, std::int32_t,
                     std::uint32_t, std::int64_t, std::uint64_t, half, bfloat16, float, double>(
      type, f);
}

} // namespace compute::files
