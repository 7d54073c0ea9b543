#pragma once

#include "compute/actors/actor.hpp"
#include "compute/actors/callable.hpp"

namespace compute {

/// Makes the actor take the parameters of `function` as its request. The function returns the
/// kernel's input, or a `std::tuple` of its inputs, or a `caf::expected` of either.
template <class F>
struct map_request {
  static_assert(detail::plain_callable<F>,
                "compute::map_request: the function must name its parameter types (no auto)");

  F function;
};

template <class F>
map_request(F) -> map_request<F>;

/// Makes the actor answer with the result of `function`: a value, a `std::tuple`, or a
/// `caf::expected` of either. It gets the kernel's outputs and, if it takes more, the request.
template <class F>
struct map_reply {
  static_assert(detail::plain_callable<F>,
                "compute::map_reply: the function must name its parameter types (no auto)");

  F function;
};

template <class F>
map_reply(F) -> map_reply<F>;

namespace detail {

/// Stands in for a mapping that was not given.
struct no_mapping {};

template <class T>
struct mapped {
  static constexpr bool may_refuse = false;
  using values = typename as_tuple<T>::type;
};

template <class T>
struct mapped<caf::expected<T>> : mapped<T> {
  static constexpr bool may_refuse = true;
};

/// The values that a mapping gives, as a tuple.
template <class F>
using mapped_values = typename mapped<typename callable<F>::result>::values;

/// Calls a mapping and returns its values, or its refusal.
template <class F, class... Args>
caf::expected<mapped_values<F>> call_mapping(F& function, Args&&... args) {
  auto result = function(std::forward<Args>(args)...);
  if constexpr (mapped<decltype(result)>::may_refuse) {
    if (!result)
      return std::move(result.error());
    return mapped_values<F>{std::move(*result)};
  } else {
    return mapped_values<F>{std::move(result)};
  }
}

} // namespace detail

} // namespace compute
