#pragma once

#include "actors/planning.hpp"

namespace compute::detail {

/// Has `rules` convert to and from the values of a planner with these forms.
void plan_as(shape_rules& rules, const actor_forms& forms);

/// The shapes that a request's inputs leave for its results. So a planner of arrays need know of no
/// shape, and neither need the groups and nodes that run it.
class reply_shapes {
public:
  reply_shapes() = default;

  /// Checks `inputs`, and makes them what the planner takes. `rules` must outlive this object.
  reply_shapes(const shape_rules& rules, std::span<operand> inputs);

  /// Gives finished results their shapes.
  void apply(std::span<operand> results) const;

  /// Does the same for planned ones. One that is trimmed later gets none, and so counts as flat.
  void apply(std::span<output> results, const job_plan& plan) const;

private:
  struct model {
    std::vector<std::size_t> axes;
    /// The elements that its data has, and the distance between its rows if it is a matrix.
    std::size_t length;
    std::size_t pitch;
  };

  std::optional<model> model_among(std::span<const std::size_t> indices,
                                   std::span<const operand> inputs) const;
  void note_batch(std::span<const std::size_t> axes);
  void apply(std::size_t index, operand& result, std::size_t bytes) const;

  const shape_rules* rules_ = nullptr;
  /// One for each result, or none if the actor has no matrices and tensors.
  std::vector<std::optional<model>> models_;
  /// All but the last two axes of the tensors that became matrices.
  std::vector<std::size_t> batch_;
};

} // namespace compute::detail
