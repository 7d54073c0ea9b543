#pragma once

#include "compute/actors/type_ids.hpp"
#include "compute/actors/value_form.hpp"

namespace compute {

/// A row-major matrix. `X` is an element type for a `std::vector`, or a `host_array` or `buffer`.
template <class X>
struct matrix {
  detail::message_type<X> data{};
  std::size_t rows = 0;
  std::size_t columns = 0;
  /// The elements from the start of one row to the next. Zero stands for `columns`.
  std::size_t leading_dimension = 0;
  /// The number of such matrices in `data`. Each starts where the next row of the last one would.
  std::size_t batch = 1;

  friend bool operator==(const matrix&, const matrix&) = default;
};

template <class Inspector, class X>
detail::inspect_result<Inspector> inspect(Inspector& f, matrix<X>& value) {
  detail::exact_data<detail::message_type<X>> data{&value.data};
  return detail::inspect_fields(f, value.rows, value.columns, value.leading_dimension, value.batch,
                                data);
}

namespace detail {

/// What `X` stands for where an actor takes a matrix: a tensor is one as it is.
template <class X>
using matrix_type = std::conditional_t<is_shaped<X>, X, matrix<X>>;

} // namespace detail

template <class X>
inline constexpr auto detail::layout_of<matrix<X>> = detail::value_layout::matrix;

template <class X>
struct detail::carrier<matrix<X>> {
  using storage = carrier<message_type<X>>;
  using element = typename storage::element;

  static constexpr form where = storage::where;

  static operand pack(matrix<X> value) {
    return shaped(storage::pack(std::move(value.data)), value);
  }

  static operand lend(const matrix<X>& value,
                      std::shared_ptr<void> owner) requires compute::element<X> {
    return shaped(storage::lend(value.data, std::move(owner)), value);
  }

  static matrix<X> unpack(operand&& value) {
    if (value.shape.size.empty())
      set_axes(value, value_layout::matrix, axes_of(value, sizeof(element)));
    const auto size = value.shape.size;
    const auto pitch = std::max(value.pitch, size[0]);
    return {storage::unpack(std::move(value)), size[1], size[0], pitch, size.value_or(2, 1)};
  }

private:
  static operand shaped(operand data, const matrix<X>& value) {
    data.shape.size = value.batch == 1 ? dims{value.columns, value.rows}
                                       : dims{value.columns, value.rows, value.batch};
    data.pitch = value.leading_dimension == 0 ? value.columns : value.leading_dimension;
    return data;
  }
};

} // namespace compute

#define COMPUTE_ADD_MATRICES(type)                                                                 \
  CAF_ADD_TYPE_ID(libcompute_matrices, (compute::matrix<type>))                                    \
  CAF_ADD_TYPE_ID(libcompute_matrices, (compute::matrix<compute::host_array<type>>))               \
  CAF_ADD_TYPE_ID(libcompute_matrices, (compute::matrix<compute::buffer<type>>))

// clang-format off
CAF_BEGIN_TYPE_ID_BLOCK(libcompute_matrices, COMPUTE_FIRST_TYPE_ID + 600)
  COMPUTE_ADD_MATRICES(float)
  COMPUTE_ADD_MATRICES(double)
  COMPUTE_ADD_MATRICES(std::int32_t)
  COMPUTE_ADD_MATRICES(std::int64_t)
  COMPUTE_ADD_MATRICES(std::uint32_t)
  COMPUTE_ADD_MATRICES(std::uint64_t)
CAF_END_TYPE_ID_BLOCK(libcompute_matrices)
// clang-format on

#undef COMPUTE_ADD_MATRICES
