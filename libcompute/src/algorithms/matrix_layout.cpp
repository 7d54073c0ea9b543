#include "algorithms/matrix_layout.hpp"

#include "actors/shapes.hpp"
#include "compute/values/errc.hpp"

#include <fmt/core.h>

namespace compute::detail {

matrix_layout::matrix_layout(const operand& matrix, std::size_t length, const char* name)
    : rows{matrix.shape.size[1]}, columns{matrix.shape.size[0]}, pitch{matrix.pitch},
      batch{matrix.shape.size.value_or(2, 1)} {
  check_matrix(matrix, length, name);
}

void matrix_layout::require_single() const {
  if (batch != 1)
    throw failure{errc::invalid_argument,
                  fmt::format("it takes one matrix, and got a batch of {}", batch)};
}

operand matrix_operand(std::size_t rows, std::size_t columns, std::size_t batch) {
  operand result{.pitch = columns};
  result.shape.size = batch == 1 ? dims{columns, rows} : dims{columns, rows, batch};
  return result;
}

} // namespace compute::detail
