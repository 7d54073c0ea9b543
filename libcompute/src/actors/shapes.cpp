#include "actors/shapes.hpp"

#include "compute/values/errc.hpp"
#include "values/checked.hpp"

#include <fmt/format.h>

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
