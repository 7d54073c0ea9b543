#pragma once

#include "compute/actors/recording_state.hpp"
#include "engine/plan/job_plan.hpp"

namespace compute::detail {

bool takes_inputs(const recorded_command& command) noexcept;

/// Adds a recorded launch, fill or copy to a job. It owns the command's kernel object.
class command_planner {
public:
  /// Checks all that does not depend on a request.
  explicit command_planner(recorded_command command);

  /// Tells whether the command may change the request's input `index`.
  bool changes(std::size_t index) const noexcept;

  /// `inputs` has an argument for each of the request's `values`.
  void plan(job_plan& plan, std::span<const argument> inputs,
            std::span<const operand> values) const;

private:
  bool is_written(std::size_t position) const noexcept;
  argument argument_at(std::size_t position, job_plan& plan,
                       std::span<const argument> inputs) const;

  /// Returns how many of an argument's `bytes` count. A kernel gets all the data of a matrix, and a
  /// fill or copy only its elements.
  std::size_t bytes_taken(std::size_t position, std::size_t bytes,
                          std::span<const operand> values) const;

  void add_steps(job_plan& plan, std::span<const argument> inputs,
                 std::span<const operand> values) const;

  recorded_command command_;
  std::string label_;
  std::shared_ptr<kernel_object> kernel_;
};

} // namespace compute::detail
