#pragma once

#include "compute/actors/tasks.hpp"
#include "compute/cluster/value_form.hpp"
#include "actors/planner.hpp"
#include "algorithms/descriptor.hpp"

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
struct recipe {
  /// What its errors begin with.
  std::string label;
  actor_forms forms;
  /// Makes the stage for a device of the manager's own. May block.
  std::function<std::shared_ptr<const stage>(manager_core&, target)> make_stage{};
  /// What another node is told: a kernel, or else an algorithm.
  std::optional<kernel_description> kernel{};
  std::optional<built_in> algorithm{};
  /// The resident values that all requests use.
  std::vector<operand> fixed{};
  /// Returns a request's work, to which the bytes of its inputs are added.
  std::function<double(const request_values&)> work{};
  std::optional<splitter> split{};
};

/// Describes a user's kernel, and gives `typed` its functions to evaluate. The stages take all
/// ranges and sizes from `request_values::computed`, or from constants.
recipe kernel_recipe(kernel_description kernel, front& typed);

recipe algorithm_recipe(const built_in& what);

actor_forms algorithm_forms(const built_in& what);

/// Makes the stage of a built-in actor for a device of the manager's own. May block.
std::shared_ptr<const stage> algorithm_stage_for(manager_core& core, built_in what, target where);

/// Returns a rule whose value each request brings.
rule computed_rule();

/// Returns a front for a stage whose requests arrive without types.
std::shared_ptr<front> untyped_front();

/// Returns the types of the requests and replies of a kernel.
actor_forms forms_of(std::span<const role> roles);

inline bool is_fixed_memory(const role& given) {
  return given.kind == role_kind::fixed && given.request.resident;
}

} // namespace compute::detail
