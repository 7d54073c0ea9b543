#pragma once

#include "compute/algorithms/algorithm.hpp"
#include "compute/algorithms/matrix.hpp"
#include "compute/values/precision.hpp"

namespace compute {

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

/// Stops the compiler unless factors `X` give a result `Y`.
template <class X, class Y>
constexpr bool require_product_types() {
  if constexpr (holds_narrow<X>) {
    using result = typename carrier_of<Y>::element;
    constexpr bool holds =
        std::is_same_v<result, typename carrier_of<X>::element> || std::is_same_v<result, float>;
    static_assert(holds, "compute: a product of 16-bit floats gives the same type, or float");
    return holds;
  } else {
    return require_same_numbers<X, Y>();
  }
}

template <class X, class Y, class... Options>
task product_task(const char* name, std::shared_ptr<message_adapter> typed,
                  const Options&... options) {
  return algorithm_task(
      describe_algorithm<matrix_type<X>, matrix_type<Y>, matmul_options>(name, options...),
      std::move(typed));
}

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_matmul(const Options&... options) const {
  if constexpr (!detail::require_product_types<X, Y>()) {
    return spawn_matmul<float>();
  } else {
    const auto typed =
        detail::adapter_for<detail::matrix_type<Y>, detail::matrix_type<X>, detail::matrix_type<X>>(
            options...);
    return run_spawn(typed, detail::product_task<X, Y>("matmul", typed, options...));
  }
}

template <template <class> class Result>
template <class X, class... Options>
requires(!detail::holds_narrow<X>) auto basic_manager<Result>::spawn_gemm(
    const Options&... options) const {
  if constexpr (!detail::require_product_types<X, X>()) {
    return spawn_gemm<float>();
  } else {
    using factor = typename detail::carrier_of<X>::element;
    const auto typed =
        detail::adapter_for<detail::matrix_type<X>, factor, detail::matrix_type<X>,
                            detail::matrix_type<X>, factor, detail::matrix_type<X>>(options...);
    return run_spawn(typed, detail::product_task<X, X>("gemm", typed, options...));
  }
}

template <template <class> class Result>
template <class X, class Y, class... Options>
requires detail::holds_narrow<X>
auto basic_manager<Result>::spawn_gemm(const Options&... options) const {
  if constexpr (!detail::require_product_types<X, Y>()) {
    return spawn_gemm<float>();
  } else {
    static_assert(detail::carrier_of<X>::where.resident == detail::carrier_of<Y>::where.resident,
                  "compute: the matrices of a gemm are all on the host, or all on a device");
    using factor = detail::matrix_type<X>;
    using sum = detail::matrix_type<Y>;
    const auto typed = detail::adapter_for<sum, float, factor, factor, float, sum>(options...);
    return run_spawn(typed, detail::product_task<X, Y>("gemm", typed, options...));
  }
}

template <template <class> class Result>
template <class X, class Y, class V, class... Options>
auto basic_manager<Result>::spawn_matvec(const Options&... options) const {
  if constexpr (!detail::require_product_types<X, Y>()) {
    return spawn_matvec<float>();
  } else {
    detail::require_same_elements<X, V>();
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
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_transpose(const Options&... options) const {
  if constexpr (!detail::require_product_types<X, X>()) {
    return spawn_transpose<float>();
  } else {
    detail::require_same_elements<X, Y>();
    const auto typed =
        detail::adapter_for<detail::matrix_type<Y>, detail::matrix_type<X>>(options...);
    return run_spawn(typed,
                     detail::algorithm_task(
                         detail::describe_algorithm<detail::matrix_type<X>, detail::matrix_type<Y>>(
                             "transpose", options...),
                         typed));
  }
}

} // namespace compute
