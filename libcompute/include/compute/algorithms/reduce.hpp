#pragma once

#include "compute/algorithms/algorithm.hpp"
#include "compute/algorithms/matrix.hpp"
#include "compute/algorithms/operation.hpp"

namespace compute {

namespace detail {

/// What one result of a reduction stands for.
enum class reduce_scope : std::uint8_t { array, row, column };

task reduce_task(operation op, reduce_scope scope, const algorithm_description& description,
                 std::shared_ptr<message_adapter> typed);

task dot_task(const algorithm_description& description, std::shared_ptr<message_adapter> typed);

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_reduce(const operation& op, const Options&... options) const {
  using input = detail::message_type<X>;
  const auto typed = detail::adapter_for<Y, input>();
  return run_spawn(typed,
                   detail::reduce_task(op, detail::reduce_scope::array,
                                       detail::describe_algorithm<input, Y>(options...), typed));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_reduce_rows(const operation& op,
                                              const Options&... options) const {
  using result = detail::message_type<Y>;
  const auto typed = detail::adapter_for<result, matrix<X>>();
  return run_spawn(
      typed, detail::reduce_task(op, detail::reduce_scope::row,
                                 detail::describe_algorithm<matrix<X>, result>(options...), typed));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_reduce_columns(const operation& op,
                                                 const Options&... options) const {
  using result = detail::message_type<Y>;
  const auto typed = detail::adapter_for<result, matrix<X>>();
  return run_spawn(
      typed, detail::reduce_task(op, detail::reduce_scope::column,
                                 detail::describe_algorithm<matrix<X>, result>(options...), typed));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_dot(const Options&... options) const {
  using input = detail::message_type<X>;
  const auto typed = detail::adapter_for<Y, input, input>();
  return run_spawn(typed,
                   detail::dot_task(detail::describe_algorithm<input, Y>(options...), typed));
}

} // namespace compute
