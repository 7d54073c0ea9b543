#pragma once

#include "compute/actors/value_form.hpp"

#include <functional>

/// The application's own arrays, as `ask` takes and fills them.
namespace compute::detail {

/// Elements in row-major order without gaps.
template <class T>
struct array_view {
  std::span<T> elements;
  std::vector<std::size_t> shape;
  /// Owns the elements, unless they are the application's.
  std::shared_ptr<void> keeper{};
};

/// A specialization has `element`, and `view`, which gives an `array_view` of a value and is told
/// whether a matrix is wanted. One that can take a result also has `target`: see `result_target`.
template <class Array>
struct foreign_array;

/// Where a result goes.
struct result_target {
  /// The memory, if the result can be written straight to it.
  std::span<std::byte> direct;
  /// Takes the result and its axes. It throws a `failure` if they do not fit.
  std::function<void(std::span<const std::byte>, std::span<const std::size_t>)> take;
};

/// Returns the target for memory that takes the elements in their order, if they are as many. If
/// `shape` has several axes, they must be the result's.
result_target flat_target(std::span<std::byte> memory, std::vector<std::size_t> shape);

[[noreturn]] void refuse_target(std::span<const std::size_t> result,
                                std::span<const std::size_t> target);

template <class T>
struct foreign_array<array_view<T>> {
  using element = std::remove_const_t<T>;

  static constexpr bool has_shape = true;

  static array_view<const T> view(array_view<T> given, bool) {
    return {given.elements, std::move(given.shape), std::move(given.keeper)};
  }

  static result_target target(const array_view<T>& given) requires(!std::is_const_v<T>) {
    return flat_target(std::as_writable_bytes(given.elements), given.shape);
  }
};

template <class T, std::size_t N>
struct foreign_array<std::span<T, N>> {
  using element = std::remove_const_t<T>;

  static constexpr bool has_shape = false;

  static array_view<const T> view(std::span<T, N> given, bool) { return {given, {given.size()}}; }

  static result_target target(std::span<T, N> given) requires(!std::is_const_v<T>) {
    return flat_target(std::as_writable_bytes(given), {given.size()});
  }
};

template <class Array>
using foreign = foreign_array<std::remove_cvref_t<Array>>;

template <class Array>
concept is_foreign = requires {
  typename foreign<Array>::element;
};

/// Tells whether `Own` is `T`, or is a complex number and `T` the vector of its two parts.
template <class Own, class T>
concept is_alike = std::is_same_v<Own, T> || requires(Own x) {
  x.imag();
  requires std::is_same_v<T, vec<typename Own::value_type, 2>>;
};

/// Tells whether a message type is an array, a matrix or a tensor on the host.
template <class T>
concept is_host_array = !carrier<T>::where.resident && !requires {
  typename carrier<T>::single;
}
&&(layout_of<T> == value_layout::array || is_shaped<T>);

/// Returns a view's elements as an operand that `owner` keeps alive. Throws unless the shape fits.
operand lend_elements(std::span<const std::byte> bytes, std::size_t element_size,
                      std::span<const std::size_t> shape, value_layout layout,
                      std::shared_ptr<void> owner);

/// Replaces the memory of such an operand with a copy in a container from `make`.
operand own_copy(operand lent, host_factory make);

} // namespace compute::detail
