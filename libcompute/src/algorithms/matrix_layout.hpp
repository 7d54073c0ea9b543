#pragma once

#include "compute/runtime/operand.hpp"

#include <string>

namespace compute::detail {

/// Where the elements of a `matrix` operand are.
struct matrix_layout {
  /// Takes the layout of an operand with `length` elements. Throws, with `name` in the text, if
  /// they are too few or the rows overlap.
  matrix_layout(const operand& matrix, std::size_t length, const char* name);

  /// Throws unless this is a single matrix.
  void require_single() const;

  /// Returns the elements from one matrix of a batch to the next.
  std::size_t batch_step() const noexcept { return rows * pitch; }

  std::size_t rows;
  std::size_t columns;
  std::size_t pitch;
  std::size_t batch;
};

/// Returns an operand without data, for matrices without gaps.
operand matrix_operand(std::size_t rows, std::size_t columns, std::size_t batch);

} // namespace compute::detail
