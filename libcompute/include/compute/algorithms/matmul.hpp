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

inline void add_option(algorithm_spec& to, const matmul_options& options) {
  const auto& [transpose_a, transpose_b, precision] = options;
  to.set("transpose_a", transpose_a);
  to.set("transpose_b", transpose_b);
  to.set("precision", precision);
}

template <class X, class Y, class... Options>
task product_task(const char* name, std::shared_ptr<message_adapter> typed,
                  const Options&... options) {
  require_same_numbers<X, Y>();
  return algorithm_task(
      describe_algorithm<matrix_type<X>, matrix_type<Y>, matmul_options>(name, options...),
      std::move(typed));
}

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_matmul(const Options&... options) const {
  const auto typed =
      detail::adapter_for<detail::matrix_type<Y>, detail::matrix_type<X>, detail::matrix_type<X>>(
          options...);
  return run_spawn(typed, detail::product_task<X, Y>("matmul", typed, options...));
}

template <template <class> class Result>
template <class X, class... Options>
auto basic_manager<Result>::spawn_gemm(const Options&... options) const {
  using factor = typename detail::carrier_of<X>::element;
  const auto typed =
      detail::adapter_for<detail::matrix_type<X>, factor, detail::matrix_type<X>,
                          detail::matrix_type<X>, factor, detail::matrix_type<X>>(options...);
  return run_spawn(typed, detail::product_task<X, X>("gemm", typed, options...));
}

template <template <class> class Result>
template <class X, class Y, class V, class... Options>
auto basic_manager<Result>::spawn_matvec(const Options&... options) const {
  detail::require_same_numbers<X, Y>();
  detail::require_same_numbers<X, V>();
  using vector = detail::message_type<V>;
  const auto typed =
      detail::adapter_for<detail::message_type<Y>, detail::matrix_type<X>, vector>(options...);
  auto spec =
      detail::describe_algorithm<detail::matrix_type<X>, detail::matrix_type<Y>, matmul_options>(
          "matvec", options...);
  if (!std::is_same_v<vector, detail::message_type<X>>)
    spec.types.push_back(detail::array_type_of<vector>);
  return run_spawn(typed, detail::algorithm_task(std::move(spec), typed));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_transpose(const Options&... options) const {
  detail::require_same_numbers<X, Y>();
  const auto typed =
      detail::adapter_for<detail::matrix_type<Y>, detail::matrix_type<X>>(options...);
  return run_spawn(typed,
                   detail::algorithm_task(
                       detail::describe_algorithm<detail::matrix_type<X>, detail::matrix_type<Y>>(
                           "transpose", options...),
                       typed));
}

} // namespace compute
