#pragma once

// Lets `ask` and `ask_into` take Eigen's dense matrices, arrays and expressions. Only this header
// needs Eigen.

#include "compute/algorithms/matrix.hpp"
#include "compute/ask.hpp"
#include "compute/tensor.hpp"

#include <Eigen/Core>

namespace compute {

namespace detail {

template <class T>
using row_major = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

template <class Dense>
requires std::derived_from<Dense, Eigen::DenseBase<Dense>>
struct foreign_array<Dense> {
  using element = typename Dense::Scalar;

  static constexpr bool has_shape = true;

  /// A column vector has one axis, unless a matrix is wanted.
  static std::vector<std::size_t> shape_of(const Dense& x, bool is_matrix) {
    if (Dense::ColsAtCompileTime == 1 && !is_matrix)
      return {static_cast<std::size_t>(x.size())};
    return {static_cast<std::size_t>(x.rows()), static_cast<std::size_t>(x.cols())};
  }

  /// Returns the elements if they lie in row-major order without gaps, and else none.
  template <class Own>
  static auto elements_of(Own& x) {
    if constexpr ((Dense::Flags & Eigen::DirectAccessBit) != 0) {
      const bool is_tight =
          (x.cols() <= 1 || x.colStride() == 1) && (x.rows() <= 1 || x.rowStride() == x.cols());
      return std::span{x.data(), is_tight ? static_cast<std::size_t>(x.size()) : 0};
    } else {
      return std::span<element>{};
    }
  }

  template <class Given>
  static array_view<const element> view(Given&& x, bool is_matrix) {
    // A temporary may own its elements, or refer to another that does.
    constexpr bool may_vanish =
        !std::is_lvalue_reference_v<Given> &&
        !std::derived_from<Dense, Eigen::MapBase<Dense, Eigen::ReadOnlyAccessors>>;
    if (const auto elements = elements_of(x); !elements.empty() && !may_vanish)
      return {elements, shape_of(x, is_matrix)};
    const auto copy = std::make_shared<row_major<element>>(x.matrix());
    return {{copy->data(), static_cast<std::size_t>(copy->size())}, shape_of(x, is_matrix), copy};
  }

  /// A matrix that owns its elements takes the result's size. A block or a map must have it.
  static result_target target(Dense& x) requires((Dense::Flags & Eigen::LvalueBit) != 0) {
    constexpr bool is_plain = std::derived_from<Dense, Eigen::PlainObjectBase<Dense>>;
    using held = std::conditional_t<is_plain, std::reference_wrapper<Dense>, Dense>;
    const auto take = [own = held{x}](std::span<const std::byte> result,
                                      std::span<const std::size_t> axes) mutable {
      Dense& to = own;
      const auto size = static_cast<Eigen::Index>(result.size() / sizeof(element));
      // A result of one axis fills a target of its size by rows, and is else a column.
      const auto rows = axes.size() == 2                ? static_cast<Eigen::Index>(axes[0])
                        : size == to.size()             ? to.rows()
                        : Dense::RowsAtCompileTime == 1 ? 1
                                                        : size;
      const auto columns = axes.size() == 2                ? static_cast<Eigen::Index>(axes[1])
                           : size == to.size()             ? to.cols()
                           : Dense::RowsAtCompileTime == 1 ? size
                                                           : 1;
      const auto takes = [](Eigen::Index length, Eigen::Index now, Eigen::Index most,
                            Eigen::Index fixed) {
        return length == now ||
               (is_plain && fixed == Eigen::Dynamic && (most == Eigen::Dynamic || length <= most));
      };
      if (axes.size() > 2 ||
          !takes(rows, to.rows(), Dense::MaxRowsAtCompileTime, Dense::RowsAtCompileTime) ||
          !takes(columns, to.cols(), Dense::MaxColsAtCompileTime, Dense::ColsAtCompileTime))
        refuse_target(axes, shape_of(to, true));
      const auto* const first = reinterpret_cast<const element*>(result.data());
      if constexpr (is_plain)
        to.resize(rows, columns);
      if (elements_of(to).empty() || first != elements_of(to).data())
        to.matrix() = Eigen::Map<const row_major<element>>{first, rows, columns};
    };
    return {std::as_writable_bytes(elements_of(x)), take};
  }
};

} // namespace detail

/// Returns a copy of an Eigen matrix, array or expression. That of a column vector has one axis.
template <class Dense>
tensor<typename Dense::Scalar> to_tensor(const Eigen::DenseBase<Dense>& values) {
  auto [elements, shape, keeper] = detail::foreign_array<Dense>::view(values.derived(), false);
  return {{elements.begin(), elements.end()}, std::move(shape)};
}

/// Returns an `Eigen::Map` of a matrix on the host, or of the first in a batch. It copies nothing.
template <class X>
auto as_eigen(const matrix<X>& values) {
  using element = typename detail::carrier_of<X>::element;
  const auto pitch = std::max(values.leading_dimension, values.columns);
  return Eigen::Map<const detail::row_major<element>, Eigen::Unaligned, Eigen::OuterStride<>>{
      values.data.data(), static_cast<Eigen::Index>(values.rows),
      static_cast<Eigen::Index>(values.columns),
      Eigen::OuterStride<>{static_cast<Eigen::Index>(pitch)}};
}

/// Does the same for a tensor. Its first axis gives the rows, and all others the columns.
template <class X>
auto as_eigen(const tensor<X>& values) {
  using element = typename detail::carrier_of<X>::element;
  const auto rows = values.shape.empty() ? 1 : values.shape[0];
  const auto columns = rows > 0                   ? values.data.size() / rows
                       : values.shape.size() == 2 ? values.shape[1]
                                                  : 1;
  return Eigen::Map<const detail::row_major<element>>{
      values.data.data(), static_cast<Eigen::Index>(rows), static_cast<Eigen::Index>(columns)};
}

} // namespace compute
