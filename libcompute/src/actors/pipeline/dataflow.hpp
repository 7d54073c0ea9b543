#pragma once

#include "actors/pipeline/pipeline_schedule.hpp"

#include <queue>

namespace compute::detail {

/// The values of one request on their way through a schedule, which must outlive it.
class dataflow {
public:
  dataflow(const pipeline_schedule& schedule, operands inputs);

  /// Returns a unit that has all its inputs. Each is returned once.
  std::optional<std::size_t> next_ready();

  /// Returns the inputs of a unit's stage or of the reply in the forms that it wants, or throws. A
  /// value goes with its last use.
  operands gather(const pipeline_stage& stage);

  /// Takes the results of a unit.
  void complete(std::size_t unit, operands results);

  bool is_complete() const noexcept { return open_units_ == 0; }

private:
  void store(std::size_t index, operand value);

  const pipeline_schedule& schedule_;
  operands values_;
  /// For each value, how often it is still to be taken.
  std::vector<std::size_t> uses_;
  /// For each unit, how many of its inputs do not exist yet.
  std::vector<std::size_t> missing_;
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready_;
  std::size_t open_units_;
};

/// Returns a stage's error as the pipeline's. Segments name their members themselves, and have no
/// name.
caf::error with_stage_name(const caf::error& error, const std::string& name);

} // namespace compute::detail
