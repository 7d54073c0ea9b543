#pragma once

#include "compute/actors/call.hpp"
#include "compute/actors/port.hpp"

/// A pipeline without its C++ types, and the templates that describe one.
namespace compute::detail {

using operands = std::vector<operand>;
using stage_answer = std::function<void(caf::expected<operands>)>;
using stage_function = std::function<caf::expected<operands>(operands)>;

struct pipeline_stage {
  std::string name;
  /// The values that it takes, and the types in which it wants them.
  std::vector<std::size_t> inputs{};
  std::vector<port_type> parameters{};
  std::vector<std::size_t> results{};
  /// Set for a host function.
  stage_function function{};
  /// Set for an actor, as are the rest.
  caf::actor handle{};
  /// Sends a request. If it takes a ticket, it has the given one, or a new one in place of null.
  void (*call)(caller*, const caf::actor&, operands, const std::shared_ptr<ticket_state>&,
               stage_answer) = nullptr;
  bool takes_ticket = false;
  /// Runs the actor's size functions on the inputs, none of which may be an array on the host.
  void (*apply_rules)(const message_adapter&, request_values&) = nullptr;
};

/// A value that all requests share.
struct pipeline_constant {
  std::size_t value;
  operand contents;
};

struct pipeline_graph {
  /// Adds a stage that gives values of these types, and returns the index of the first.
  std::size_t add(pipeline_stage stage, const std::vector<port_type>& results);

  /// Adds a constant, and returns its index.
  std::size_t add_constant(operand contents, const port_type& type);

  std::string graphviz() const;

  /// The request's values come first.
  std::vector<port_type> values{};
  std::size_t input_count = 0;
  std::vector<pipeline_constant> constants{};
  /// Each comes after those that it takes values from.
  std::vector<pipeline_stage> stages{};
  /// Takes the values of the reply.
  pipeline_stage reply{"reply"};
  /// The first mistake in building it.
  std::optional<failure> error{};
};

/// Gives a `caf::actor`.
task pipeline_task(pipeline_graph graph, std::shared_ptr<message_adapter> typed,
                   actor_options options);

template <class T>
T unpack_next(operands& values, std::size_t& next) {
  if constexpr (is_carried<T>)
    return carrier<T>::unpack(std::move(values[next++]));
  else
    return T{};
}

template <class... Ts>
std::tuple<Ts...> unpack_all([[maybe_unused]] operands values, std::tuple<Ts...>*) {
  [[maybe_unused]] std::size_t next = 0;
  return {unpack_next<Ts>(values, next)...};
}

template <class... Ts>
caf::expected<operands> pack_all(caf::expected<std::tuple<Ts...>> values) {
  if (!values)
    return std::move(values.error());
  return std::apply([](Ts&... xs) { return operands{to_operand(std::move(xs))...}; }, *values);
}

template <class Tuple>
inline constexpr bool has_ticket = false;

template <class... Ts>
inline constexpr bool has_ticket<std::tuple<Ts...>> = (std::is_same_v<Ts, ticket> || ...);

/// Describes what can be a stage: its `parameters`, its `results`, and how to `describe` it.
template <class Stage>
struct stage_traits {
  static_assert(plain_callable<Stage>, "compute: a stage is a typed actor handle, or a function "
                                       "that names its parameter types (no auto)");

  using result = typename callable<Stage>::result;
  using parameters = typename callable<Stage>::parameters;
  using results = without_void<typename mapped<result>::values>;

  static void describe(pipeline_stage& stage, Stage function) {
    stage.function = [function =
                          std::move(function)](operands values) mutable -> caf::expected<operands> {
      auto inputs = unpack_all(std::move(values), static_cast<parameters*>(nullptr));
      const auto run = [&] { return std::apply(function, std::move(inputs)); };
      if constexpr (std::tuple_size_v < results >> 0)
        return pack_all(call_mapping(run));
      else if constexpr (std::is_void_v<result>)
        run();
      else if (auto done = run(); !done)
        return std::move(done.error());
      return operands{};
    };
  }
};

template <typed_handle Handle>
struct stage_traits<Handle> {
  using request_values_type = request_tuple<Handle>;
  using parameters = carried<request_values_type>;
  using results = reply_tuple<Handle>;

  static void describe(pipeline_stage& stage, const Handle& handle) {
    stage.handle = caf::actor_cast<caf::actor>(handle);
    stage.call = [](caller* self, const caf::actor& receiver, operands values,
                    const std::shared_ptr<ticket_state>& control, stage_answer done) {
      const std::function on_answer{[done = std::move(done)](caf::expected<results> reply) {
        done(pack_all(std::move(reply)));
      }};
      auto contents = typed(std::move(values));
      [[maybe_unused]] const auto give_ticket = [&]<class T>(T& value) {
        if constexpr (std::is_same_v<T, ticket>)
          access::state(value) = control ? control : access::state(value);
      };
      std::apply([&](auto&... parts) { (give_ticket(parts), ...); }, contents);
      call(self, caf::actor_cast<Handle>(receiver), std::move(contents), on_answer);
    };
    stage.takes_ticket = has_ticket<request_values_type>;
    stage.apply_rules = [](const message_adapter& rules, request_values& request) {
      std::apply(
          [&](const auto&... values) {
            const std::array<const void*, sizeof...(values)> addresses{&values...};
            rules.apply_rules(false, addresses.data(), request);
          },
          typed(request.inputs));
    };
  }

private:
  static request_values_type typed(operands values) {
    return unpack_all(std::move(values), static_cast<request_values_type*>(nullptr));
  }
};

} // namespace compute::detail
