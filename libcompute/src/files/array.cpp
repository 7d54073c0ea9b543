#include "files/array.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>
#include <numeric>

namespace compute::files {

std::size_t array::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
}

std::size_t data_size(const element_type& type, std::span<const std::size_t> shape) {
  constexpr auto limit = static_cast<std::size_t>(std::numeric_limits<std::ptrdiff_t>::max());
  auto size = type.size;
  for (const auto length : shape) {
    if (length > limit / size)
      throw std::runtime_error{fmt::format("the shape {} is too large", shape_text(shape))};
    size *= std::max(length, std::size_t{1});
  }
  return std::find(shape.begin(), shape.end(), 0) == shape.end() ? size : 0;
}

std::string describe(const element_type& type, std::span<const std::size_t> shape) {
  return fmt::format("a {} array of {}", shape_text(shape),
                     type.kind == element_kind::structure ? "records"
                     : type.lanes > 1                     ? "complex numbers"
                                                          : dtype_name(type));
}

void check_size(const array& values) {
  if (values.bytes.size() != data_size(values.type, values.shape))
    throw std::runtime_error{fmt::format("{} bytes do not make {}", values.bytes.size(),
                                         describe(values.type, values.shape))};
}

std::string complex_of(const element_type& part) {
  return fmt::format("'{}c{}'", std::endian::native == std::endian::little ? '<' : '>',
                     2 * part.size);
}

std::string dtype_name(const element_type& type) {
  const auto bits = type.scalar().size * 8;
  switch (type.kind) {
  case element_kind::signed_integer:
    return fmt::format("int{}", bits);
  case element_kind::unsigned_integer:
    return fmt::format("uint{}", bits);
  case element_kind::floating_point:
    return fmt::format("float{}", bits);
  default:
    return to_string(type);
  }
}

std::string shape_text(std::span<const std::size_t> shape) {
  return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

} // namespace compute::files
