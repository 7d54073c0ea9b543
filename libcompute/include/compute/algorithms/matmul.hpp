#pragma once

#include "compute/algorithms/algorithm.hpp"
#include "compute/algorithms/matrix.hpp"

namespace compute {

/// How exactly `float` matrices are multiplied. A device without tensor cores, and a small product,
/// take `full` in any case.
enum class matmul_precision : std::uint8_t {
  full,   ///< The arithmetic of the element type.
  tf32,   ///< Factors are rounded to 11 significant bits, and summed in `float`.
  tf32x3, ///< Three such products for each, which is about as exact as `full`.
};

/// An option of `spawn_matmul`, `spawn_gemm` and `spawn_matvec`.
struct matmul_options {
  /// Whether the first matrix of a request stands for its transpose.
  bool transpose_a = false;
  /// The same for the second.
  bool transpose_b = false;
  matmul_precision precision = matmul_precision::full;
};

namespace detail {

/// The requests that a product can have: (A, B), (alpha, A, B, beta, C) and (A, x).
enum class product_kind : std::uint8_t { matmul, gemm, matvec };

task matmul_task(product_kind kind, const matmul_options& options,
                 const algorithm_description& description, std::shared_ptr<message_adapter> typed);

task transpose_task(const algorithm_description& description,
                    std::shared_ptr<message_adapter> typed);

template <class X, class Y, class... Options>
task product_task(product_kind kind, std::shared_ptr<message_adapter> typed,
                  const Options&... options) {
  require_same_numbers<X, Y>();
  return matmul_task(kind, own_option<matmul_options>(options...),
                     describe_algorithm<matrix<X>, matrix<Y>, matmul_options>(options...),
                     std::move(typed));
}

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_matmul(const Options&... options) const {
  const auto typed = detail::adapter_for<matrix<Y>, matrix<X>, matrix<X>>();
  return run_spawn(typed,
                   detail::product_task<X, Y>(detail::product_kind::matmul, typed, options...));
}

template <template <class> class Result>
template <class X, class... Options>
auto basic_manager<Result>::spawn_gemm(const Options&... options) const {
  using factor = typename detail::carrier_of<X>::element;
  const auto typed =
      detail::adapter_for<matrix<X>, factor, matrix<X>, matrix<X>, factor, matrix<X>>();
  return run_spawn(typed,
                   detail::product_task<X, X>(detail::product_kind::gemm, typed, options...));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_matvec(const Options&... options) const {
  const auto typed =
      detail::adapter_for<detail::message_type<Y>, matrix<X>, detail::message_type<X>>();
  return run_spawn(typed,
                   detail::product_task<X, Y>(detail::product_kind::matvec, typed, options...));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_transpose(const Options&... options) const {
  detail::require_same_numbers<X, Y>();
  const auto typed = detail::adapter_for<matrix<Y>, matrix<X>>();
  return run_spawn(typed, detail::transpose_task(
                              detail::describe_algorithm<matrix<X>, matrix<Y>>(options...), typed));
}

} // namespace compute
