#pragma once

#include "cluster/group/actor_spec.hpp"
#include "cluster/group/team.hpp"

namespace compute::detail {

/// Spawns the actor that has `mates` run each message that `typed` accepts. It also stands in for
/// an actor on another node, as a group of one.
caf::actor spawn_group_actor(manager_core& core, actor_spec what, std::vector<team::mate> mates,
                             const std::shared_ptr<message_adapter>& typed,
                             const actor_options& options,
                             const std::shared_ptr<actor_record>& record);

} // namespace compute::detail
