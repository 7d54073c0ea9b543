#pragma once

#include "compute/algorithms/algorithm.hpp"

namespace compute {

/// Integer sums wrap. `min` and `max` pass NaN on, and refuse an empty input.
enum class reduce_op : std::uint8_t { sum, min, max };

namespace detail {

task reduce_task(reduce_op op, const algorithm_description& description,
                 std::shared_ptr<front> typed);

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_reduce(reduce_op op, Options... options) const {
  using input = detail::message_type<X>;
  const auto typed = std::make_shared<detail::typed_front<std::tuple<input>, std::tuple<Y>>>();
  return run_spawn(
      typed, detail::reduce_task(op, detail::describe_algorithm<input, Y>(options...), typed));
}

} // namespace compute
