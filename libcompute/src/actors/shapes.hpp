#pragma once

#include "compute/actors/value_form.hpp"

/// Checks the shapes of operands, and converts between arrays, matrices and tensors. None of this
/// is for images.
namespace compute::detail {

/// Returns text such as `(2, 3)`.
std::string axes_text(std::span<const std::size_t> axes);

/// Tells whether `value` is a matrix or a tensor.
inline bool has_shape(const operand& value) noexcept {
  return value.axes || !value.shape.size.empty();
}

/// Tells whether `value` is a matrix with gaps between its rows.
bool has_gaps(const operand& value) noexcept;

/// Throws unless a tensor can have these axes and `length` elements.
void check_axes(std::span<const std::size_t> axes, std::size_t length);

/// Throws, with `name` in the text, if `length` elements are too few for a matrix, or if its rows
/// overlap.
void check_matrix(const operand& matrix, std::size_t length, const char* name);

/// Does whichever of these checks applies to `value`.
void check_shape(const operand& value, std::size_t element_size);

/// Checks a value, and gives it the layout `wanted`. A matrix that becomes an array or a tensor
/// loses the data beyond its shape, and must have no gaps. An array becomes one axis, or one row.
void conform(operand& value, value_layout wanted, std::size_t element_size);

} // namespace compute::detail
