#pragma once

#include "compute/actors/manager.hpp"

#include <map>

namespace compute::detail {

/// The element types of the built-in algorithms.
template <class T>
concept number = std::is_arithmetic_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

/// The values of a kernel's tuning parameters, by name. As an option at spawn, it replaces some.
using tuning = std::map<std::string, std::size_t>;

/// What a built-in actor is told at spawn, without its C++ types.
struct algorithm_description {
  element_type input_type;
  element_type result_type;
  form input;
  form result;
  actor_options actor{};
  tuning forced{};
};

/// Describes an algorithm from the message types of its input and its result. Options of the type
/// `Own` are left to `own_option`.
template <class Input, class Result, class Own = void, class... Options>
algorithm_description describe_algorithm(const Options&... options) {
  using input = carrier<Input>;
  using result = carrier<Result>;
  algorithm_description description{element_type_of<typename input::element>,
                                    element_type_of<typename result::element>, input::where,
                                    result::where};
  [[maybe_unused]] const auto add = [&]<class Option>(const Option& option) {
    if constexpr (std::is_same_v<Option, tuning>)
      description.forced = option;
    else if constexpr (requires { description.actor.add(option); })
      description.actor.add(option);
    else
      static_assert(std::is_same_v<Option, Own>, "compute: this actor takes no such option");
  };
  (add(options), ...);
  return description;
}

/// Does the same for the arrays that `X` and `Y` name in a role.
template <class X, class Y, class Own = void, class... Options>
algorithm_description describe_arrays(const Options&... options) {
  return describe_algorithm<message_type<X>, message_type<Y>, Own>(options...);
}

/// Returns the option of the type `Own`, or its default.
template <class Own, class... Options>
Own own_option(const Options&... options) {
  Own result{};
  [[maybe_unused]] const auto take = [&]<class Option>([[maybe_unused]] const Option& option) {
    if constexpr (std::is_same_v<Option, Own>)
      result = option;
  };
  (take(options), ...);
  return result;
}

/// Stops the compiler unless the arrays `X` and `Y` hold the same kind of number.
template <class X, class Y>
constexpr void require_same_numbers() {
  using element = typename carrier_of<X>::element;
  static_assert(number<element>,
                "compute: this actor takes float, double and 32- and 64-bit integers");
  static_assert(std::is_same_v<element, typename carrier_of<Y>::element>,
                "compute: this actor's input and result hold the same elements");
}

/// Returns the message adapter of an actor with one `Result`.
template <class Result, class... Inputs>
auto adapter_for() {
  return std::make_shared<typed_adapter<std::tuple<Inputs...>, std::tuple<Result>>>();
}

} // namespace compute::detail
