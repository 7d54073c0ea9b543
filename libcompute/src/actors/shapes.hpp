#pragma once

#include "compute/actors/value_form.hpp"

#include <span>

/// Checks the shapes of operands, and converts between arrays, matrices and tensors.
namespace compute::detail {

/// Returns text such as `(2, 3)`.
std::string axes_text(std::span<const std::size_t> axes);

/// Throws unless a tensor can have these axes and `length` elements.
void check_axes(std::span<const std::size_t> axes, std::size_t length);

/// Gives `value` this shape without gaps, as `layout` represents it. An array gets none, and a
/// matrix has all axes but the last two as its batch.
void set_axes(operand& value, value_layout layout, std::span<const std::size_t> axes);

} // namespace compute::detail
