#include "files/array.hpp"

#include <fmt/format.h>

#include <functional>
#include <numeric>

namespace compute::files {

std::size_t array::size() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{});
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
