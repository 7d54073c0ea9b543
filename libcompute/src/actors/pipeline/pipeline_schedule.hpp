#pragma once

#include "actors/manager/manager_core.hpp"
#include "compute/actors/pipeline_graph.hpp"

namespace compute::detail {

/// A pipeline as it runs: units that exchange values.
struct pipeline_schedule {
  /// A stage by itself, or a segment. Its values are the schedule's.
  struct unit {
    pipeline_stage stage;
    /// Plans a segment, and is null for any other unit.
    std::shared_ptr<const planner> job{};
  };

  /// Set if the pipeline is one segment, which takes the request. Nothing else is set then.
  std::shared_ptr<const planner> whole{};

  /// The graph's values, and then those that segments give out in other forms.
  std::vector<port_type> values{};
  std::vector<unit> units{};
  pipeline_stage reply{};
  std::vector<pipeline_constant> constants{};

  /// For each value, the units that take it, and how often they and the reply do.
  std::vector<std::vector<std::size_t>> takers{};
  std::vector<std::size_t> uses{};
};

/// Fuses the manager's own stages as far as their values can stay on one device. Values that must
/// change between host and device outside such a stage do so on `device`.
pipeline_schedule make_schedule(pipeline_graph graph, const manager_core& core,
                                const std::shared_ptr<engine>& device);

} // namespace compute::detail
