#pragma once

#include "actors/manager/manager_core.hpp"
#include "compute/actors/pipeline_graph.hpp"

namespace compute::detail {

/// Stages of a pipeline that run as one job. Its members name values by their indices in `values`.
struct segment {
  struct member {
    pipeline_stage stage;
    /// Null for a member that only passes its input on.
    actor_parts parts;
    /// Whether its results must leave the job as they are: their length is not known in advance.
    bool trims = false;
  };

  struct incoming {
    std::size_t position;
    std::size_t value;
    /// What holds it, if it arrives on the host.
    host_factory container;
  };

  struct outgoing {
    std::size_t value;
    port_type type;
    /// The stage that wants it in this type.
    std::string taker;
  };

  std::shared_ptr<engine> device;
  std::vector<port_type> values{};
  std::vector<member> members{};
  std::vector<incoming> imports{};
  std::vector<outgoing> exports{};
  std::vector<pipeline_constant> constants{};
};

/// Plans the members of a segment into one piece of work. Arrays between them stay on the device,
/// whatever form the members declare, and memory that is no longer needed is used again.
class fused_planner final : public planner {
public:
  explicit fused_planner(segment parts);

  std::vector<output> plan(request_values& request, job_plan& plan) const override;

  /// Its last step renumbers all of the work's slots.
  bool can_be_fused() const noexcept override { return false; }

  /// The results of its members' size functions may change.
  bool plans_alike() const noexcept override { return !has_rules_; }

  std::shared_ptr<const planner> renewed(manager_core& core) const override;

private:
  class request_planning;

  segment parts_;
  std::vector<std::shared_ptr<const std::string>> labels_;
  /// For each value, how often it is taken, and what holds it on the host.
  std::vector<std::size_t> uses_;
  std::vector<host_factory> containers_;
  bool has_rules_ = false;
};

} // namespace compute::detail
