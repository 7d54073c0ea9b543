#pragma once

#include "compute/algorithms/algorithm.hpp"
#include "compute/algorithms/matrix.hpp"
#include "compute/algorithms/operation.hpp"

namespace compute {

namespace detail {

/// What one result of a reduction stands for.
enum class reduce_scope : std::uint8_t { array, row, column };

template <class Input, class Result, class... Options>
task reduce_task(const operation& op, reduce_scope scope, std::shared_ptr<message_adapter> typed,
                 const Options&... options) {
  auto spec = describe_algorithm<Input, Result>("reduce", options...);
  add_option(spec, op);
  spec.set("scope", scope);
  return algorithm_task(std::move(spec), std::move(typed));
}

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_reduce(const operation& op, const Options&... options) const {
  using input = detail::message_type<X>;
  const auto typed = detail::adapter_for<Y, input>(options...);
  return run_spawn(
      typed, detail::reduce_task<input, Y>(op, detail::reduce_scope::array, typed, options...));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_reduce_rows(const operation& op,
                                              const Options&... options) const {
  using result = detail::message_type<Y>;
  const auto typed = detail::adapter_for<result, detail::matrix_type<X>>(options...);
  return run_spawn(typed, detail::reduce_task<detail::matrix_type<X>, result>(
                              op, detail::reduce_scope::row, typed, options...));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_reduce_columns(const operation& op,
                                                 const Options&... options) const {
  using result = detail::message_type<Y>;
  const auto typed = detail::adapter_for<result, detail::matrix_type<X>>(options...);
  return run_spawn(typed, detail::reduce_task<detail::matrix_type<X>, result>(
                              op, detail::reduce_scope::column, typed, options...));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_dot(const Options&... options) const {
  using input = detail::message_type<X>;
  const auto typed = detail::adapter_for<Y, input, input>(options...);
  return run_spawn(typed, detail::algorithm_task(
                              detail::describe_algorithm<input, Y>("dot", options...), typed));
}

} // namespace compute
