#pragma once

#include "compute/actors/actor.hpp"
#include "compute/actors/value_form.hpp"
#include "compute/runtime/ticket.hpp"

namespace compute::detail {

/// How the matrices and tensors in an actor's messages become what its planner takes, and how the
/// planner's results get their shapes. Both lists are empty if the messages have none.
struct shape_rules {
  struct value {
    /// Its layout in a message, and for the planner.
    value_layout sent;
    std::size_t element_size;
    value_layout planned = sent;
    /// For a result that is planned as an array: the inputs whose common shape it takes.
    std::vector<std::size_t> models{};
  };

  std::vector<value> inputs{};
  std::vector<value> results{};
  /// Whether the planner gets all the data of a matrix, gaps included, as a user's kernel does.
  bool keeps_gaps = false;
};

/// Whether a type in a request is a value, and not a mere sign.
template <class T>
inline constexpr bool is_carried = !std::is_same_v<T, ticket> && !std::is_same_v<T, launch>;

/// Returns the rules for a planner that takes and gives these types as they are.
template <class... Is, class... Os>
shape_rules shape_rules_for(std::tuple<Is...>*, std::tuple<Os...>*) {
  shape_rules rules;
  if constexpr ((is_shaped<Is> || ...) || (is_shaped<Os> || ...)) {
    const auto add = []<class T>(std::vector<shape_rules::value>& to, T*) {
      if constexpr (is_carried<T>)
        to.push_back({layout_of<T>, sizeof(typename carrier<T>::element)});
    };
    (add(rules.inputs, static_cast<Is*>(nullptr)), ...);
    (add(rules.results, static_cast<Os*>(nullptr)), ...);
  }
  return rules;
}

} // namespace compute::detail
