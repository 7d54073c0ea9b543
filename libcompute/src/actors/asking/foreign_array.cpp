#include "compute/actors/asking/foreign_array.hpp"

#include "actors/shapes.hpp"
#include "compute/values/errc.hpp"

#include <fmt/core.h>

namespace compute::detail {

result_target flat_target(std::span<std::byte> memory, std::vector<std::size_t> shape) {
  return {memory, [memory, shape = std::move(shape)](std::span<const std::byte> result,
                                                     std::span<const std::size_t> axes) {
            if (result.size() != memory.size() ||
                (shape.size() > 1 && axes.size() > 1 && !std::ranges::equal(shape, axes)))
              refuse_target(axes, shape);
            if (result.data() != memory.data())
              std::ranges::copy(result, memory.begin());
          }};
}

void refuse_target(std::span<const std::size_t> result, std::span<const std::size_t> target) {
  throw failure{errc::invalid_argument,
                fmt::format("ask_into: the result has the shape {}, and the memory for it has {}",
                            axes_text(result), axes_text(target))};
}

operand lend_elements(std::span<const std::byte> bytes, std::size_t element_size,
                      std::span<const std::size_t> shape, value_layout layout,
                      std::shared_ptr<void> owner) {
  operand result{.host = {std::move(owner), const_cast<std::byte*>(bytes.data()), bytes.size()},
                 .axes = std::vector(shape.begin(), shape.end())};
  conform(result, layout, element_size);
  return result;
}

operand own_copy(operand lent, host_factory make) {
  const auto bytes = lent.host.bytes;
  auto copy = make != nullptr ? make(bytes) : allocate_host(bytes, {});
  std::copy_n(lent.host.data, bytes, copy.data);
  lent.host = std::move(copy);
  return lent;
}

} // namespace compute::detail
