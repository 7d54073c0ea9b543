#include "algorithms/matrix_layout.hpp"

#include "compute/values/errc.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

matrix_layout::matrix_layout(const operand& matrix, std::size_t length, const char* name)
    : rows{matrix.shape.size[1]}, columns{matrix.shape.size[0]}, pitch{matrix.pitch},
      batch{matrix.shape.size.value_or(2, 1)} {
  if (pitch < columns)
    throw failure{
        errc::invalid_argument,
        fmt::format("{} has {} columns, but a leading dimension of {}", name, columns, pitch)};
  if (rows == 0 || columns == 0 || batch == 0)
    return;
  const auto needed =
      checked_add(checked_multiply(checked_multiply(rows, batch) - 1, pitch), columns);
  if (length < needed)
    throw failure{
        errc::invalid_argument,
        fmt::format("{} has {} elements, and {}{}x{} with a leading dimension of {} needs {}", name,
                    length, batch == 1 ? "" : fmt::format("a batch of {} of ", batch), rows,
                    columns, pitch, needed)};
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
