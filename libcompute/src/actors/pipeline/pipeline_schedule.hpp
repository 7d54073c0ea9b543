#pragma once

#include "actors/pipeline/fused_planner.hpp"

namespace compute::detail {

/// A pipeline as it runs: units that exchange values by message.
struct pipeline_schedule {
  /// A stage by itself, or a segment. Its values are the schedule's.
  struct unit {
    pipeline_stage stage;
    std::optional<segment> fused{};
  };

  /// The graph's values, and then those that segments give out in other forms.
  std::vector<port_type> values;
  std::size_t input_count = 0;

  std::vector<unit> units{};
  pipeline_stage reply{};

  /// Returns the segment that is the whole pipeline, if there is one. It takes the request.
  std::optional<segment> as_one_segment() const;
};

/// Fuses the manager's own stages as far as their values can stay on one device. Values that must
/// change between host and device outside such a stage do so on `device`.
pipeline_schedule make_schedule(pipeline_graph graph, const manager_core& core,
                                const std::shared_ptr<engine>& device);

} // namespace compute::detail
