#pragma once

// Sparse matrices. all.hpp leaves this header out, since a program may have its own `csr_matrix`.

#include "compute/actors/manager.hpp"
#include "compute/algorithms/algorithm.hpp"

#include <ranges>

namespace compute {

/// A sparse matrix in compressed rows, which cannot change. `X` is an element type for one on the
/// host, or a `buffer` of it for one on a device. `make_csr` makes both, and copies share memory.
template <class X>
class csr_matrix {
public:
  std::size_t rows() const noexcept { return rows_; }

  std::size_t columns() const noexcept { return columns_; }

  /// Returns the number of stored values.
  std::size_t entries() const noexcept { return entries_; }

  template <class Inspector>
  friend detail::inspect_result<Inspector> inspect(Inspector& f, csr_matrix& value) {
    return detail::inspect_fields(f, value.rows_, value.columns_, value.entries_, value.words_);
  }

private:
  friend detail::carrier<csr_matrix>;

  std::conditional_t<element<X>, host_array<std::uint32_t>, buffer<std::uint32_t>> words_{};
  std::size_t rows_ = 0;
  std::size_t columns_ = 0;
  std::size_t entries_ = 0;
};

template <class X>
inline constexpr auto detail::layout_of<csr_matrix<X>> = detail::value_layout::sparse;

template <class X>
struct detail::carrier<csr_matrix<X>> {
  using storage = carrier<decltype(csr_matrix<X>::words_)>;
  using element = typename carrier_of<X>::element;

  static constexpr form where = storage::where;

  static operand pack(csr_matrix<X> value) {
    auto result = storage::pack(std::move(value.words_));
    result.shape.size = {value.columns_, value.rows_};
    result.pitch = value.entries_;
    return result;
  }

  static csr_matrix<X> unpack(operand&& value) {
    csr_matrix<X> result;
    result.columns_ = value.shape.size[0];
    result.rows_ = value.shape.size[1];
    result.entries_ = value.pitch;
    result.words_ = storage::unpack(std::move(value));
    return result;
  }
};

namespace detail {

caf::expected<operand> make_sparse(std::size_t rows, std::size_t columns,
                                   std::span<const std::int64_t> offsets,
                                   std::span<const std::int64_t> indices,
                                   std::span<const std::byte> values, std::size_t value_size);

} // namespace detail

/// Checks and copies the three arrays of a matrix, as SciPy and cuSPARSE have them. Row i has the
/// `values` from `offsets[i]` up to `offsets[i + 1]`, in the columns that `indices` has in the same
/// places. A row's columns may have any order, and the values of a repeated one add up.
template <std::ranges::input_range Offsets, std::ranges::input_range Indices,
          std::ranges::contiguous_range Values>
auto make_csr(std::size_t rows, std::size_t columns, const Offsets& offsets, const Indices& indices,
              const Values& values)
    -> caf::expected<csr_matrix<std::ranges::range_value_t<Values>>> {
  using value = std::ranges::range_value_t<Values>;
  static_assert(std::integral<std::ranges::range_value_t<Offsets>> &&
                    std::integral<std::ranges::range_value_t<Indices>>,
                "compute::make_csr: the offsets and the indices are integers");
  static_assert(detail::number<value> && std::is_signed_v<value>,
                "compute::make_csr: the values are float, double, std::int32_t or std::int64_t");
  using wide = std::vector<std::int64_t>;
  auto made = detail::make_sparse(rows, columns, wide(std::begin(offsets), std::end(offsets)),
                                  wide(std::begin(indices), std::end(indices)),
                                  std::as_bytes(std::span{values}), sizeof(value));
  if (!made)
    return std::move(made.error());
  return detail::carrier<csr_matrix<value>>::unpack(std::move(*made));
}

/// Gives a copy of `values` on a device. `manager` is a `manager` or an `async_manager`.
template <template <class> class Result, element T>
Result<csr_matrix<buffer<T>>> make_csr(const basic_manager<Result>& manager, csr_matrix<T> values,
                                       target where = {}) {
  return detail::run_task<Result, csr_matrix<buffer<T>>>(
      *detail::access::state(manager),
      detail::shaped_upload_task(detail::to_operand(std::move(values)), sizeof(T), where),
      detail::from_any<csr_matrix<buffer<T>>>);
}

} // namespace compute

#define COMPUTE_ADD_SPARSE(type)                                                                   \
  CAF_ADD_TYPE_ID(libcompute_sparse, (compute::csr_matrix<type>))                                  \
  CAF_ADD_TYPE_ID(libcompute_sparse, (compute::csr_matrix<compute::buffer<type>>))

// clang-format off
CAF_BEGIN_TYPE_ID_BLOCK(libcompute_sparse, COMPUTE_FIRST_TYPE_ID + 750)
  COMPUTE_ADD_SPARSE(float)
  COMPUTE_ADD_SPARSE(double)
  COMPUTE_ADD_SPARSE(std::int32_t)
  COMPUTE_ADD_SPARSE(std::int64_t)
CAF_END_TYPE_ID_BLOCK(libcompute_sparse)
// clang-format on

#undef COMPUTE_ADD_SPARSE
