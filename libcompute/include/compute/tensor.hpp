#pragma once

// Data with a shape. all.hpp leaves this header out, since a program may have its own `tensor`.

#include "compute/actors/manager.hpp"
#include "compute/actors/value_form.hpp"

namespace compute {

/// A row-major array of up to 8 axes, without gaps. `X` is an element type for a `std::vector`, or
/// a `host_array` or `buffer`.
template <class X>
struct tensor {
  /// Has exactly as many elements as the product of `shape`.
  detail::message_type<X> data{};
  /// The length of each axis, outermost first. Without any axis, there is one element.
  std::vector<std::size_t> shape{};

  friend bool operator==(const tensor&, const tensor&) = default;
};

template <class Inspector, class X>
detail::inspect_result<Inspector> inspect(Inspector& f, tensor<X>& value) {
  detail::exact_data<detail::message_type<X>> data{&value.data};
  return detail::inspect_fields(f, value.shape, data);
}

template <class X>
inline constexpr auto detail::layout_of<tensor<X>> = detail::value_layout::tensor;

template <class X>
struct detail::carrier<tensor<X>> {
  using storage = carrier<message_type<X>>;
  using element = typename storage::element;

  static constexpr form where = storage::where;

  static operand pack(tensor<X> value) {
    auto result = storage::pack(std::move(value.data));
    result.axes = std::move(value.shape);
    return result;
  }

  static operand lend(const tensor<X>& value,
                      std::shared_ptr<void> owner) requires compute::element<X> {
    auto result = storage::lend(value.data, std::move(owner));
    result.axes = value.shape;
    return result;
  }

  static tensor<X> unpack(operand&& value) {
    auto shape = value.axes ? std::move(*value.axes) : axes_of(value, sizeof(element));
    return {storage::unpack(std::move(value)), std::move(shape)};
  }
};

/// Gives a copy of `values` on a device. `manager` is a `manager` or an `async_manager`.
template <template <class> class Result, class X>
Result<tensor<buffer<typename detail::carrier_of<X>::element>>>
make_tensor(const basic_manager<Result>& manager, tensor<X> values, target where = {}) {
  static_assert(!detail::carrier_of<X>::where.resident,
                "compute::make_tensor: it takes a tensor on the host");
  using element = typename detail::carrier_of<X>::element;
  return detail::run_task<Result, tensor<buffer<element>>>(
      *detail::access::state(manager),
      detail::shaped_upload_task(detail::to_operand(std::move(values)), sizeof(element), where),
      detail::from_any<tensor<buffer<element>>>);
}

} // namespace compute

#define COMPUTE_ADD_TENSORS(type)                                                                  \
  CAF_ADD_TYPE_ID(libcompute_tensors, (compute::tensor<type>))                                     \
  CAF_ADD_TYPE_ID(libcompute_tensors, (compute::tensor<compute::host_array<type>>))                \
  CAF_ADD_TYPE_ID(libcompute_tensors, (compute::tensor<compute::buffer<type>>))

// clang-format off
CAF_BEGIN_TYPE_ID_BLOCK(libcompute_tensors, COMPUTE_FIRST_TYPE_ID + 700)
  COMPUTE_ADD_TENSORS(float)
  COMPUTE_ADD_TENSORS(double)
  COMPUTE_ADD_TENSORS(std::int32_t)
  COMPUTE_ADD_TENSORS(std::int64_t)
  COMPUTE_ADD_TENSORS(std::uint32_t)
  COMPUTE_ADD_TENSORS(std::uint64_t)
  COMPUTE_ADD_TENSORS(std::uint8_t)
CAF_END_TYPE_ID_BLOCK(libcompute_tensors)
// clang-format on

#undef COMPUTE_ADD_TENSORS
