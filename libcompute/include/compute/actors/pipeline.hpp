#pragma once

#include "compute/actors/pipeline_graph.hpp"

namespace compute {

/// A finished pipeline from the tuple `Request` to the tuple `Reply`. `spawn` makes it an actor.
template <class Request, class Reply>
class pipeline {
public:
  /// Returns the stages and their connections in Graphviz's DOT language.
  std::string graphviz() const { return state_.graphviz(); }

private:
  friend detail::access;

  detail::pipeline_graph state_;
};

/// Connects stages to a pipeline whose requests hold `Inputs`, one of which may be a `ticket`.
template <class... Inputs>
class pipeline_builder {
  using carried_inputs = detail::carried<std::tuple<Inputs...>>;

public:
  pipeline_builder() {
    graph_->values = detail::port_types(static_cast<carried_inputs*>(nullptr));
    graph_->input_count = graph_->values.size();
  }

  /// Returns a tuple with a port for each input but the ticket.
  auto inputs() const {
    return detail::make_ports(graph_, 0, static_cast<carried_inputs*>(nullptr));
  }

  /// Returns a port that has the same value in all requests: a number, a `buffer`, an `image`, or
  /// a `matrix` or `tensor` in a buffer. Each request reads the contents that a buffer has then.
  template <class T>
  port<T> constant(T value) {
    static_assert(detail::fixable<T>, "compute::pipeline_builder::constant: it takes a number or a "
                                      "buffer; put a host array into a buffer first");
    const auto index =
        graph_->add_constant(detail::to_operand(std::move(value)), detail::port_type_of<T>());
    return detail::access::make<port<T>>(std::pair{graph_, index});
  }

  /// Adds a stage: a typed actor, or a host function, which may return a `caf::expected`.
  /// Returns the port of its result, or a tuple of them if it has not exactly one.
  ///
  /// A port fits a parameter that holds the same elements in any form. A matrix fits an array, and
  /// a tensor converts to and from both.
  template <class Stage, class... Ts>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): some instances keep it
  auto add(std::string name, Stage planner, const port<Ts>&... arguments) {
    using traits = detail::stage_traits<Stage>;
    using results = typename traits::results;
    auto stage =
        connect(std::move(name), static_cast<typename traits::parameters*>(nullptr), arguments...);
    traits::describe(stage, std::move(planner));
    const auto first =
        graph_->add(std::move(stage), detail::port_types(static_cast<results*>(nullptr)));
    const auto given = detail::make_ports(graph_, first, static_cast<results*>(nullptr));
    if constexpr (std::tuple_size_v<results> == 1)
      return std::get<0>(given);
    else
      return given;
  }

  /// Returns the pipeline that answers with these values.
  template <class... Ts>
  pipeline<std::tuple<Inputs...>, std::tuple<Ts...>> finish(const port<Ts>&... results) {
    graph_->reply = connect("reply", static_cast<std::tuple<Ts...>*>(nullptr), results...);
    return detail::access::make<pipeline<std::tuple<Inputs...>, std::tuple<Ts...>>>(*graph_);
  }

private:
  template <class... Parameters, class... Ts>
  detail::pipeline_stage connect(std::string name, std::tuple<Parameters...>* parameters,
                                 const port<Ts>&... arguments) {
    static_assert(sizeof...(Parameters) == sizeof...(Ts),
                  "compute: a stage needs exactly one value for each that its request holds");
    if constexpr (sizeof...(Parameters) == sizeof...(Ts))
      (check_fit<Ts, Parameters>(), ...);
    if (((detail::access::state(arguments).first.lock() != graph_) || ...))
      graph_->error.emplace(errc::invalid_argument,
                            "'" + name + "' takes a port of another pipeline");
    return {std::move(name),
            {detail::access::state(arguments).second...},
            detail::port_types(parameters)};
  }

  template <class Given, class Wanted>
  static void check_fit() {
    static_assert(detail::fits<Given, Wanted>(),
                  "compute: a stage's input does not fit what it is given (see Given and Wanted)");
  }

  std::shared_ptr<detail::pipeline_graph> graph_ = std::make_shared<detail::pipeline_graph>();
};

namespace detail {

template <class Builder, class... Ts>
auto extend_chain(Builder& builder, std::size_t, const std::tuple<port<Ts>...>& values) {
  return std::apply([&](const auto&... results) { return builder.finish(results...); }, values);
}

template <class Builder, class... Ts, class Stage, class... Rest>
auto extend_chain(Builder& builder, std::size_t number, const std::tuple<port<Ts>...>& values,
                  Stage planner, Rest... rest) {
  const auto add = [&](const auto&... arguments) {
    return builder.add(std::to_string(number), std::move(planner), arguments...);
  };
  return extend_chain(builder, number + 1, std::tuple{std::apply(add, values)}, std::move(rest)...);
}

template <class... Inputs>
pipeline_builder<Inputs...> builder_for(std::tuple<Inputs...>*) {
  return {};
}

template <class Request, class Reply>
struct spawner<pipeline<Request, Reply>> {
  static auto prepare(const pipeline<Request, Reply>& what, const actor_options& options) {
    const auto typed = std::make_shared<typed_adapter<Request, Reply>>();
    return std::pair{typed, pipeline_task(access::state(what), typed, options)};
  }
};

} // namespace detail

/// Returns the pipeline in which each stage takes the results of the one before. The stages are
/// named `1`, `2` and so on.
template <class First, class... Rest>
auto chain(First first, Rest... rest) {
  auto builder =
      detail::builder_for(static_cast<typename detail::stage_traits<First>::parameters*>(nullptr));
  return detail::extend_chain(builder, 1, builder.inputs(), std::move(first), std::move(rest)...);
}

} // namespace compute
