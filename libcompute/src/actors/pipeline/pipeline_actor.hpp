#pragma once

#include "actors/pipeline/pipeline_units.hpp"

namespace compute::detail {

/// Spawns the actor that leads each request through the units of a pipeline, and ends them.
caf::actor spawn_pipeline_actor(manager_core& core, std::shared_ptr<const pipeline_units> units,
                                std::shared_ptr<message_adapter> typed,
                                const actor_options& options, std::shared_ptr<actor_record> record);

} // namespace compute::detail
