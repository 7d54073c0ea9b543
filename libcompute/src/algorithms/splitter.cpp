#include "algorithms/splitter.hpp"

#include "compute/actors/carrier.hpp"

#include <cmath>

namespace compute::detail {

namespace {

template <class T>
T combine(reduce_op op, T x, T y) {
  if constexpr (std::is_floating_point_v<T>) {
    if (op == reduce_op::sum || std::isnan(x) || std::isnan(y))
      return x + y;
  } else if (op == reduce_op::sum) {
    using wrapping = std::make_unsigned_t<T>;
    return static_cast<T>(static_cast<wrapping>(x) + static_cast<wrapping>(y));
  }
  return op == reduce_op::min ? std::min(x, y) : std::max(x, y);
}

template <class T>
operand fold_as(reduce_op op, std::span<const operand> parts) {
  auto total = carrier<T>::unpack(operand{parts.front()});
  for (const auto& next : parts.subspan(1))
    total = combine(op, total, carrier<T>::unpack(operand{next}));
  // The first part's container is of the type that the reply needs.
  std::memcpy(parts.front().host.data, &total, sizeof total);
  return parts.front();
}

} // namespace

request_values borrow(const request_values& whole) {
  auto result = whole;
  for (auto& input : result.inputs)
    input.host.exclusive = false;
  return result;
}

void narrow(operand& array, std::size_t offset, std::size_t bytes) {
  array.host.data += offset;
  array.host.bytes = bytes;
}

splitter by_elements(const std::vector<std::size_t>& sizes, std::size_t result_bytes) {
  const auto divide = [=](const request_values& request) -> std::optional<division> {
    std::optional<std::size_t> length;
    for (std::size_t i = 0; i < sizes.size(); ++i) {
      if (sizes[i] == 0)
        continue;
      const auto own = request.inputs[i].bytes() / sizes[i];
      if (own < least_divided_elements || length.value_or(own) != own)
        return std::nullopt;
      length = own;
    }
    return division{length.value(), element_granule, result_bytes};
  };
  const auto part = [sizes](const request_values& whole, std::size_t first, std::size_t count) {
    auto result = borrow(whole);
    for (std::size_t i = 0; i < sizes.size(); ++i)
      if (sizes[i] > 0)
        narrow(result.inputs[i], first * sizes[i], count * sizes[i]);
    return result;
  };
  return {divide, part};
}

std::optional<splitter> folding(const std::vector<std::size_t>& sizes, const operation& op,
                                const element_type& type) {
  if (!op.built_in || op.built_in > reduce_op::max)
    return std::nullopt;
  const bool wide = type.size == 8;
  auto* const fold = type.kind == element_kind::floating_point
                         ? (wide ? fold_as<double> : fold_as<float>)
                     : type.kind == element_kind::signed_integer
                         ? (wide ? fold_as<std::int64_t> : fold_as<std::int32_t>)
                         : (wide ? fold_as<std::uint64_t> : fold_as<std::uint32_t>);
  auto result = by_elements(sizes, 0);
  result.fold = [fold, how = *op.built_in](std::span<const operand> parts) {
    return fold(how, parts);
  };
  return result;
}

} // namespace compute::detail
