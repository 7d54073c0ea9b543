#pragma once

#include "compute/actors/roles.hpp"
#include "compute/actors/typed_adapter.hpp"
#include "compute/runtime/program.hpp"
#include "compute/values/build_options.hpp"
#include "compute/values/limits.hpp"
#include "compute/values/service.hpp"

/// Sorts the arguments of `spawn` into a plain description and a message adapter.
namespace compute::detail {

/// What every actor takes at spawn.
struct actor_options {
  target where{};
  limits bounds{};
  priority_level priority = priority_level::normal;
  std::optional<batch_rule> batching{};
  /// The requests to warm up with.
  std::vector<caf::message> examples{};

  void add(const target& value) { where = value; }

  void add(const limits& value) { bounds = value; }
  void add(std::same_as<priority_level> auto value) { priority = value; }
  void add(const std::same_as<batch_rule> auto& value) { batching = value; }

  template <class Example>
  auto add(const Example& value) -> decltype(void(example_of(value))) {
    examples.push_back(example_of(value));
  }
};

struct kernel_description {
  source code;
  std::string name;
  actor_options actor{};
  std::optional<build_options> options{};
  rule range{};
  std::vector<role> roles{};
  bool independent = false;
};

template <class T>
struct argument_traits {
  using request_types = std::conditional_t<std::is_same_v<T, ticket>, std::tuple<T>, std::tuple<>>;
  using reply_types = std::tuple<>;
};

template <class T>
concept is_role = requires(T value) {
  { value.description } -> std::same_as<role&>;
};

template <is_role T>
struct argument_traits<T> {
  using request_types = typename T::request_types;
  using reply_types = typename T::reply_types;
};

template <class T, template <class> class Template>
inline constexpr bool is_a = false;

template <class F, template <class> class Template>
inline constexpr bool is_a<Template<F>, Template> = true;

template <class T>
void add_argument(kernel_description& kernel, T& argument) {
  if constexpr (is_role<T>)
    kernel.roles.push_back(std::move(argument.description));
  else if constexpr (std::is_same_v<T, build_options>)
    kernel.options = std::move(argument);
  else if constexpr (requires { declare(kernel, argument); })
    declare(kernel, argument);
  else if constexpr (requires { kernel.actor.add(argument); })
    kernel.actor.add(argument);
  else if constexpr (std::is_same_v<T, nd_range> || plain_callable<T>)
    kernel.range = make_rule<nd_range>(std::move(argument));
  else
    static_assert(std::is_same_v<T, ticket> || is_a<T, map_request> || is_a<T, map_reply>,
                  "compute: spawn takes roles, a range or a function (no auto) that returns one, "
                  "mappings, build_options, limits and a target (not a caf::expected of one)");
}

/// Takes the function out of the argument that is a `Mapping`.
template <template <class> class Mapping>
no_mapping take_mapping() {
  return {};
}

template <template <class> class Mapping, class T, class... Ts>
auto take_mapping(T& first, Ts&... rest) {
  if constexpr (is_a<T, Mapping>)
    return std::move(first.function);
  else
    return take_mapping<Mapping>(rest...);
}

template <class... Tuples>
using concatenated = decltype(std::tuple_cat(std::declval<Tuples>()...));

template <class... Args>
auto make_adapter(Args&... args) {
  static_assert((0 + ... + (std::is_same_v<Args, ticket> ? 1 : 0)) <= 1,
                "compute: a request carries one ticket at most");
  auto to_inputs = take_mapping<map_request>(args...);
  auto to_reply = take_mapping<map_reply>(args...);
  return std::make_shared<
      typed_adapter<concatenated<typename argument_traits<Args>::request_types...>,
                    concatenated<typename argument_traits<Args>::reply_types...>,
                    decltype(to_inputs), decltype(to_reply)>>(std::move(to_inputs),
                                                              std::move(to_reply));
}

} // namespace compute::detail
