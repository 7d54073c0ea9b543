#pragma once

#include "actors/pipeline/pipeline_schedule.hpp"
#include "compute/actors/type_ids.hpp"

namespace compute::detail {

/// Spawns the actor that leads each request through a schedule. Every unit must have a handle and a
/// call. If requests carry a ticket, `ticket_check` gets it first. `owned` end with the actor.
caf::actor spawn_pipeline_actor(caf::actor_system& system, pipeline_schedule schedule,
                                std::shared_ptr<message_adapter> typed, const limits& bounds,
                                std::shared_ptr<counters> totals, caf::actor ticket_check,
                                std::vector<caf::actor> owned);

/// Sends operands to an actor that answers with operands.
void send_operands(caller* self, const caf::actor& receiver, operand_message contents,
                   stage_answer done);

} // namespace compute::detail
