#pragma once

#include "compute/actors/manager.hpp"
#include "compute/actors/value_form.hpp"
#include "compute/algorithms/operation.hpp"
#include "compute/expr/script.hpp"

#include <map>
#include <variant>

namespace compute::detail {

/// The element types of the built-in algorithms.
template <class T>
concept number = std::is_arithmetic_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

/// The values of a kernel's tuning parameters, by name. As an option at spawn, it replaces some.
using tuning = std::map<std::string, std::size_t>;

struct transform_role {
  role description;
  /// The variable or array that it binds.
  std::optional<std::string> name{};
};

/// An input, a constant or an output of a whole-array script.
struct script_role {
  /// `in`, `scalar`, `fixed` or `out`.
  role_kind kind;
  value_form form;
  std::optional<std::string> name;
  std::size_t axes = 0;
  /// What a `fixed` one is bound to. A resident one has a null root on another node.
  operand value{};
};

/// The value of an option. A flag or an enumerator is a number.
using option_value = std::variant<std::uint64_t, std::string, expr::script,
                                  std::vector<transform_role>, tuning, std::vector<script_role>>;

/// Holds only the options that differ from their defaults, so that a node need not know the others.
using option_map = std::map<std::string, option_value, std::less<>>;

/// The elements of an array or a number in a message, and where it lives.
struct array_type {
  element_type type{};
  form where{};
};

template <class T>
inline constexpr array_type array_type_of{element_type_of<typename carrier<T>::element>,
                                          carrier<T>::where};

/// A built-in actor as plain data: all that a device, a group or another node needs to spawn it.
struct algorithm_spec {
  /// Sets an option that is a number, a flag or an enumerator.
  template <class T>
  void set(const char* option, T value, T usual = T{}) {
    if (value == usual)
      options.erase(option);
    else
      options.insert_or_assign(option, static_cast<std::uint64_t>(value));
  }

  /// Returns such an option.
  template <class T>
  T get(std::string_view option, T usual = T{}) const {
    const auto* const number = find<std::uint64_t>(option);
    return number != nullptr ? static_cast<T>(*number) : usual;
  }

  template <class T>
  const T* find(std::string_view option) const {
    const auto found = options.find(option);
    return found != options.end() ? std::get_if<T>(&found->second) : nullptr;
  }

  /// The algorithm, which is also what its errors begin with.
  std::string name{};
  /// Those of its input and of its result, and any others that the algorithm asks for.
  std::vector<array_type> types{};
  option_map options{};
  actor_options actor{};
};

void add_option(algorithm_spec& to, const operation& op);

/// Gives a `caf::actor`.
task algorithm_task(algorithm_spec what, std::shared_ptr<message_adapter> typed);

/// Describes an algorithm from the message types of its input and its result. Options of the type
/// `Own` go to an overload of `add_option`.
template <class Input, class Result, class Own = void, class... Options>
algorithm_spec describe_algorithm(const char* name, const Options&... options) {
  algorithm_spec spec{name, {array_type_of<Input>, array_type_of<Result>}};
  [[maybe_unused]] const auto add = [&]<class Option>(const Option& option) {
    if constexpr (std::is_same_v<Option, tuning>) {
      if (!option.empty())
        spec.options.insert_or_assign("tuning", option);
    } else if constexpr (std::is_same_v<Option, Own>) {
      add_option(spec, option);
    } else if constexpr (requires { spec.actor.add(option); }) {
      spec.actor.add(option);
    } else {
      static_assert(std::is_same_v<Option, ticket>, "compute: this actor takes no such option");
    }
  };
  (add(options), ...);
  return spec;
}

/// Does the same for the arrays that `X` and `Y` name in a role.
template <class X, class Y, class Own = void, class... Options>
algorithm_spec describe_arrays(const char* name, const Options&... options) {
  return describe_algorithm<message_type<X>, message_type<Y>, Own>(name, options...);
}

// Each of these returns true, or stops the compiler with one message. Its caller then goes on with
// floats, so that no other error follows.

template <class X, class Y>
constexpr bool require_same_elements() {
  constexpr bool holds =
      std::is_same_v<typename carrier_of<X>::element, typename carrier_of<Y>::element>;
  static_assert(holds, "compute: this actor's input and result hold the same elements");
  return holds;
}

template <class X, class Y>
constexpr bool require_same_numbers() {
  constexpr bool holds = number<typename carrier_of<X>::element>;
  static_assert(holds, "compute: this actor takes float, double and 32- and 64-bit integers");
  if constexpr (holds)
    return require_same_elements<X, Y>();
  return false;
}

/// Returns the message adapter of an actor with these `Results`. If a `ticket` is among its
/// options, a request ends with one.
template <class Results, class... Inputs, class... Options>
auto adapter_for(const Options&...) {
  using request = std::conditional_t<(std::is_same_v<Options, ticket> || ...),
                                     std::tuple<Inputs..., ticket>, std::tuple<Inputs...>>;
  return std::make_shared<typed_adapter<request, typename as_tuple<Results>::type>>();
}

} // namespace compute::detail
