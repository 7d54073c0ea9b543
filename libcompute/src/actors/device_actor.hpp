#pragma once

#include "actors/planner.hpp"
#include "compute/values/limits.hpp"
#include "engine/terms.hpp"

namespace compute::detail {

/// Spawns the actor that runs `behavior` for each message that `typed` accepts. The terms must have
/// a record.
caf::actor spawn_device_actor(manager_core& core, std::shared_ptr<const planner> behavior,
                              std::shared_ptr<message_adapter> typed, const limits& bounds,
                              terms usual);

} // namespace compute::detail
