#pragma once

#include "compute/actors/type_ids.hpp"
#include "actors/pipeline/pipeline_schedule.hpp"

namespace compute::detail {

/// Spawns the actor that leads each request through a schedule. Every unit must have a handle and a
/// call. If requests carry a ticket, `ticket_check` gets it first. `owned` end with the actor.
caf::actor spawn_pipeline_actor(caf::actor_system& system, pipeline_schedule schedule,
                                std::shared_ptr<front> typed, const limits& bounds,
                                std::shared_ptr<counters> totals, caf::actor ticket_check,
                                std::vector<caf::actor> owned);

/// Sends a parcel to an actor that answers with one.
void send_parcel(caller* self, const caf::actor& receiver, parcel contents, stage_answer done);

} // namespace compute::detail
