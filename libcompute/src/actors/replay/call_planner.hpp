#pragma once

#include "actors/planner.hpp"
#include "compute/actors/recording_state.hpp"

namespace compute::detail {

/// Adds a recorded call of a built-in actor to a job, through that actor's own planner.
class call_planner {
public:
  /// Checks the number of destinations. `command` has its planner.
  explicit call_planner(recorded_command command);

  /// Tells whether the call may change the request's input `index`.
  bool changes(std::size_t index) const noexcept;

  /// For each of the request's values, `inputs` has its place in the plan, and `values` has its
  /// shape or, for a scalar, its bytes.
  void plan(job_plan& plan, std::span<const argument> inputs,
            std::span<const operand> values) const;

private:
  class planning;

  /// Returns the buffer in the call's request that the actor writes to.
  std::optional<std::size_t> changed_buffer() const noexcept;

  recorded_command command_;
};

} // namespace compute::detail
