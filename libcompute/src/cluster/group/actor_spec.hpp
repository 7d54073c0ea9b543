#pragma once

#include "actors/planner.hpp"
#include "algorithms/descriptor.hpp"
#include "compute/actors/tasks.hpp"
#include "compute/actors/value_form.hpp"

namespace compute::detail {

/// How one large request divides into independent runs of units, such as rows or elements.
struct division {
  std::size_t units;
  /// Parts start at multiples of this.
  std::size_t granule;
  /// The bytes that each unit adds to the result. If zero, the parts' results are folded.
  std::size_t result_bytes = 0;
  image_shape result_shape{};
};

/// Divides the requests of an algorithm whose values are on the host.
struct splitter {
  /// Returns nothing for a request that is small, or wrong.
  std::function<std::optional<division>(const request_values&)> divide;
  std::function<request_values(const request_values&, std::size_t first, std::size_t count)> part;
  /// Combines the parts' results, in order.
  std::function<operand(std::span<const operand>)> fold{};
};

/// All that a group needs to run one actor on each of its members.
struct actor_spec {
  /// What its errors begin with.
  std::string label;
  actor_forms forms;
  /// Makes the planner for a device of the manager's own. May block.
  std::function<std::shared_ptr<const planner>(manager_core&, target)> make_planner{};
  /// What another node is told: a kernel, or else an algorithm.
  std::optional<kernel_description> kernel{};
  std::optional<built_in> algorithm{};
  /// The resident values that all requests use.
  std::vector<operand> fixed{};
  /// Returns a request's work, to which the bytes of its inputs are added.
  std::function<double(const request_values&)> work{};
  std::optional<splitter> split{};
};

/// Describes a user's kernel, and gives `typed` its functions to evaluate. The planners take all
/// ranges and sizes from `request_values::computed`, or from constants.
actor_spec kernel_actor_spec(kernel_description kernel, message_adapter& typed);

actor_spec algorithm_actor_spec(const built_in& what);

actor_forms algorithm_forms(const built_in& what);

/// Makes the planner of a built-in actor for a device of the manager's own. May block.
std::shared_ptr<const planner> algorithm_planner_for(manager_core& core, built_in what,
                                                     target where);

/// Returns a rule whose value each request brings.
rule computed_rule();

/// Returns an adapter for a planner whose requests arrive without types.
std::shared_ptr<message_adapter> untyped_adapter();

/// Returns the types of the requests and replies of a kernel.
actor_forms forms_of(std::span<const role> roles);

inline bool is_fixed_memory(const role& given) {
  return given.kind == role_kind::fixed && given.request.resident;
}

} // namespace compute::detail
