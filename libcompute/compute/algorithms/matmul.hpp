#pragma once

#include "compute/algorithms/algorithm.hpp"
#include "compute/algorithms/matrix.hpp"

namespace compute {

namespace detail {

task matmul_task(const algorithm_description& description, std::shared_ptr<front> typed);

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_matmul(Options... options) const {
  static_assert(std::is_same_v<typename detail::carrier_of<X>::element,
                               typename detail::carrier_of<Y>::element>,
                "compute::spawn_matmul: the factors and the product hold the same elements");
  const auto typed = std::make_shared<
      detail::typed_front<std::tuple<matrix<X>, matrix<X>>, std::tuple<matrix<Y>>>>();
  return run_spawn(typed, detail::matmul_task(
                              detail::describe_algorithm<matrix<X>, matrix<Y>>(options...), typed));
}

} // namespace compute
