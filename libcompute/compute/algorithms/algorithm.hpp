#pragma once

#include "compute/actors/manager.hpp"

namespace compute::detail {

/// The element types of the built-in algorithms.
template <class T>
concept number = std::is_arithmetic_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

/// What a built-in actor is told at spawn, without its C++ types.
struct algorithm_description {
  element_type input_type;
  element_type result_type;
  form input;
  form result;
  actor_options actor{};
};

/// Describes an algorithm from the message types of its input and its result.
template <class Input, class Result, class... Options>
algorithm_description describe_algorithm(const Options&... options) {
  using input = carrier<Input>;
  using result = carrier<Result>;
  static_assert(number<typename input::element> && number<typename result::element>,
                "compute: the built-in algorithms take float, double and 32- and 64-bit integers");
  algorithm_description description{element_type_of<typename input::element>,
                                    element_type_of<typename result::element>, input::where,
                                    result::where};
  (description.actor.add(options), ...);
  return description;
}

} // namespace compute::detail
