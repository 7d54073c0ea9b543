#include "actors/shapes.hpp"

#include "compute/values/errc.hpp"
#include "values/checked.hpp"

#include <fmt/format.h>

#include <numeric>

namespace compute::detail {

std::string axes_text(std::span<const std::size_t> axes) {
  return fmt::format("({})", fmt::join(axes, ", "));
}

std::vector<std::size_t> axes_of(const operand& value, std::size_t element_size) {
  if (value.axes)
    return *value.axes;
  const auto& size = value.shape.size;
  if (size.empty())
    return {value.bytes() / element_size};
  return {std::reverse_iterator{size.data() + size.size()}, std::reverse_iterator{size.data()}};
}

bool has_gaps(const operand& value) noexcept {
  const auto& size = value.shape.size;
  return value.pitch > size[0] && (size.value_or(1, 1) > 1 || size.value_or(2, 1) > 1);
}

void check_axes(std::span<const std::size_t> axes, std::size_t length) {
  if (axes.size() > max_tensor_axes)
    throw failure{errc::invalid_argument, fmt::format("a tensor has {} axes, and the limit is {}",
                                                      axes.size(), max_tensor_axes)};
  // As in NumPy, an empty axis does not excuse the others, so each partial product is safe.
  std::size_t product = 1;
  for (const auto next : axes)
    if (__builtin_mul_overflow(product, std::max<std::size_t>(next, 1), &product))
      throw failure{errc::invalid_argument,
                    fmt::format("a tensor's shape {} is too large", axes_text(axes))};
  const auto needed = std::find(axes.begin(), axes.end(), 0U) == axes.end() ? product : 0;
  if (length != needed)
    throw failure{errc::invalid_argument,
                  fmt::format("a tensor has {} elements, and its shape {} needs {}", length,
                              axes_text(axes), needed)};
}

void check_matrix(const operand& matrix, std::size_t length, const char* name) {
  const auto& size = matrix.shape.size;
  const auto columns = size[0];
  const auto rows = size[1];
  const auto batch = size.value_or(2, 1);
  const auto pitch = matrix.pitch;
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

void check_shape(const operand& value, std::size_t element_size) {
  if (value.axes)
    check_axes(*value.axes, value.bytes() / element_size);
  else if (has_shape(value))
    check_matrix(value, value.bytes() / element_size, "the matrix");
}

void conform(operand& value, value_layout wanted, std::size_t element_size) {
  using enum value_layout;
  const auto given = value.axes ? tensor : has_shape(value) ? matrix : array;
  // Whatever takes a matrix checks it under a name of its own.
  if (wanted == single || wanted == image || wanted == sparse ||
      (given == wanted && given != tensor))
    return;
  if (has_gaps(value))
    throw failure{errc::invalid_argument,
                  fmt::format("a matrix with gaps between its rows is not {}",
                              wanted == array ? "an array" : "a tensor")};
  check_shape(value, element_size);
  if (given == wanted)
    return;
  const auto axes = axes_of(value, element_size);
  if (given == tensor && wanted == matrix && axes.size() < 2)
    throw failure{errc::invalid_argument,
                  fmt::format("a tensor of shape {} is not a matrix", axes_text(axes))};
  if (given == matrix)
    (value.resident.root ? value.resident.bytes : value.host.bytes) =
        std::accumulate(axes.begin(), axes.end(), element_size, std::multiplies{});
  set_axes(value, wanted, axes);
}

void set_axes(operand& value, value_layout layout, std::span<const std::size_t> axes) {
  const auto count = axes.size();
  value.shape = {};
  value.pitch = 0;
  if (layout == value_layout::matrix) {
    const auto columns = count > 0 ? axes[count - 1] : 1;
    const auto rows = count > 1 ? axes[count - 2] : 1;
    std::size_t batch = 1;
    for (std::size_t i = 2; i < count; ++i)
      batch = checked_multiply(batch, axes[i - 2]);
    value.shape.size = batch == 1 ? dims{columns, rows} : dims{columns, rows, batch};
    value.pitch = columns;
  }
  if (layout == value_layout::tensor)
    value.axes = std::vector(axes.begin(), axes.end());
  else
    value.axes.reset();
}

} // namespace compute::detail
