#pragma once

#include <functional>
#include <tuple>
#include <type_traits>

namespace compute::detail {

template <class Function>
struct call_signature;

template <class Result, class... Parameters>
struct call_signature<std::function<Result(Parameters...)>> {
  using result = Result;
  using parameters = std::tuple<std::remove_cvref_t<Parameters>...>;
};

/// A function, or an object with one call operator that is not a template.
template <class F>
concept plain_callable = requires(F function) {
  std::function{function};
};

template <class F>
struct callable : call_signature<decltype(std::function{std::declval<F>()})> {};

} // namespace compute::detail
