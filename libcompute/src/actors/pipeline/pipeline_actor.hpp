#pragma once

#include "actors/pipeline/pipeline_schedule.hpp"
#include "compute/actors/type_ids.hpp"

namespace compute::detail {

/// Spawns the actor that leads each request through a schedule. Every unit must have a handle and a
/// call.  `owned` end with the actor.
caf::actor spawn_pipeline_actor(manager_core& core, pipeline_schedule schedule,
                                std::shared_ptr<message_adapter> typed,
                                const actor_options& options, std::shared_ptr<actor_record> record,
                                std::vector<caf::actor> owned);

/// Sends operands to an actor that answers with operands.
void send_operands(caller* self, const caf::actor& receiver, operand_message contents,
                   stage_answer done);

} // namespace compute::detail
