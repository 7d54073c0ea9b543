#pragma once

#include "actors/pipeline/host_function.hpp"
#include "actors/pipeline/pipeline_schedule.hpp"

namespace compute::detail {

/// A schedule that is ready to run: each unit is a host function, or has an actor and a call.
class pipeline_units {
public:
  /// Spawns an actor for each segment. Their waiting times and batches go to `record`.
  pipeline_units(manager_core& core, pipeline_schedule schedule, const actor_options& options,
                 const std::shared_ptr<actor_record>& record);

  const pipeline_schedule& schedule() const noexcept { return schedule_; }

  /// Returns null for a unit that is an actor.
  const std::shared_ptr<host_function>& function(std::size_t unit) const {
    return functions_[unit];
  }

  /// Tells whether a unit's actor takes a ticket, and marks it when the work starts.
  bool follows_tickets(std::size_t unit) const { return follows_tickets_[unit]; }

  void end_segments() const;

private:
  pipeline_schedule schedule_;
  std::vector<std::shared_ptr<host_function>> functions_;
  std::vector<bool> follows_tickets_;
  std::vector<caf::actor> segments_;
};

} // namespace compute::detail
