#pragma once

#include "actors/kernel/role_checks.hpp"
#include "algorithms/descriptor.hpp"
#include "compute/actors/tasks.hpp"

namespace compute::detail {

/// All that a group needs to run one actor on each of its members.
struct actor_spec {
  /// What its errors begin with.
  std::string label;
  actor_forms forms;
  /// Makes the planner for a device of the manager's own. May block.
  std::function<std::shared_ptr<const planner>(manager_core&, target)> make_planner{};
  /// What another node is told: a kernel, or else an algorithm.
  std::optional<kernel_description> kernel{};
  std::optional<algorithm_spec> algorithm{};
  /// The resident values that all requests use.
  std::vector<operand> fixed{};
  /// Returns a request's work, to which the bytes of its inputs are added.
  std::function<double(const request_values&)> work{};
  std::optional<splitter> split{};
};

/// Describes a user's kernel, and gives `typed` its functions to evaluate. The planners take all
/// ranges and sizes from `request_values::computed`, or from constants.
actor_spec kernel_actor_spec(kernel_description kernel, message_adapter& typed);

actor_spec algorithm_actor_spec(algorithm_spec what);

/// Returns a rule whose value each request brings.
rule computed_rule();

/// Returns an adapter for a planner whose requests arrive without types.
std::shared_ptr<message_adapter> untyped_adapter();

inline bool is_fixed_memory(const role& given) {
  return given.kind == role_kind::fixed && given.request.resident;
}

} // namespace compute::detail
