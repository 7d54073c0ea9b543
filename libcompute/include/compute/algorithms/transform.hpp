#pragma once

#include "compute/algorithms/algorithm.hpp"
#include "compute/expr/functions.hpp"

namespace compute {

/// A role of a transform: a number that each request brings for a variable.
template <element T>
struct parameter : scalar<T> {
  /// Names the variable that it sets.
  explicit parameter(std::string variable) : name{std::move(variable)} {}

  explicit parameter(const expr::variable& variable) : name{variable.name()} {}

  std::string name;
};

/// A role of a transform: an array of any length that each request brings, for the script to index.
template <class X>
struct table : in<X> {
  /// Names the array that it binds.
  explicit table(std::string array) : name{std::move(array)} {}

  explicit table(const expr::array& array) : name{array.name()} {}

  std::string name;
};

/// A role of a transform: the reduction of all results, as a number or a `buffer` of one.
template <class Y>
struct reduced : detail::role_base<std::tuple<>, std::tuple<Y>> {
  /// Takes the operator, as `spawn_reduce` does.
  explicit reduced(operation how)
      : reduced::role_base{{.kind = detail::role_kind::out,
                            .type = element_type_of<typename detail::carrier<Y>::element>,
                            .reply = detail::carrier<Y>::where}},
        op{std::move(how)} {}

  operation op;
};

namespace detail {

/// A transform without its C++ types.
struct transform_description {
  expr::script code;
  std::vector<transform_role> roles{};
  std::optional<operation> reduction{};
  expr::options options{};
  actor_options actor{};
};

algorithm_spec spec_of(transform_description description);

template <class T>
void add_argument(transform_description& to, const T& argument) {
  if constexpr (is_a<T, parameter> || is_a<T, table>)
    to.roles.push_back({argument.description, argument.name});
  else if constexpr (is_role<T> && !std::is_same_v<T, fixed>)
    to.roles.push_back({argument.description});
  else if constexpr (std::is_same_v<T, expr::options>)
    to.options = argument;
  else
    static_assert(std::is_same_v<T, ticket> || is_a<T, map_request> || is_a<T, map_reply>,
                  "compute::transform takes in, in_out, out, parameter, table, reduced, a ticket, "
                  "mappings and expr::options; limits and a device go to spawn");
  if constexpr (is_a<T, reduced>)
    to.reduction = argument.op;
}

} // namespace detail

/// Describes an actor that runs a script for each element of its arrays. Pass it to `spawn`.
///
/// Each `in` or `in_out` is the next of `_1`, `_2` and `_3`. One `out`, `in_out` or `reduced` takes
/// the results. The request has the roles' values in their order. Among the roles may stand
/// `expr::options`, a `ticket`, `map_request` and `map_reply`.
template <class... Args>
class transform {
public:
  /// Takes the script and its roles.
  explicit transform(const expr::script& code, Args... args)
      : code_{code}, arguments_{std::move(args)...} {}

private:
  friend detail::spawner<transform>;

  expr::script code_;
  std::tuple<Args...> arguments_;
};

template <class... Args>
struct detail::spawner<transform<Args...>> {
  static auto prepare(const transform<Args...>& what, const actor_options& actor) {
    const auto describe = [&](Args... args) {
      transform_description description{.code = what.code_, .actor = actor};
      (add_argument(description, args), ...);
      const auto typed = make_adapter(args...);
      return std::pair{typed, algorithm_task(spec_of(std::move(description)), typed)};
    };
    return std::apply(describe, what.arguments_);
  }
};

} // namespace compute
