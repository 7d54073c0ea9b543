#pragma once

#include "compute/actors/carrier.hpp"

#include <span>

namespace compute::detail {

enum class value_layout : std::uint8_t { single, array, matrix, image, tensor, sparse };

/// One type of a request or reply, known at run time.
struct value_form {
  value_layout layout = value_layout::array;
  element_type type{};
  form where{};
};

/// The types of an actor's request and reply.
struct actor_forms {
  std::vector<value_form> inputs{};
  std::vector<value_form> results{};
};

/// The headers of matrices and tensors specialize this.
template <class T>
inline constexpr value_layout layout_of = element<T>                ? value_layout::single
                                          : carrier<T>::where.image ? value_layout::image
                                                                    : value_layout::array;

template <class T>
inline constexpr bool is_shaped =
    layout_of<T> == value_layout::matrix || layout_of<T> == value_layout::tensor;

template <class T>
value_form form_of() {
  return {layout_of<T>, element_type_of<typename carrier<T>::element>, carrier<T>::where};
}

/// Returns the lengths of a tensor, a matrix or an array, outermost first.
std::vector<std::size_t> axes_of(const operand& value, std::size_t element_size);

/// Gives `value` this shape without gaps, as `layout` represents it. An array gets none, and a
/// matrix has all axes but the last two as its batch.
void set_axes(operand& value, value_layout layout, std::span<const std::size_t> axes);

} // namespace compute::detail
