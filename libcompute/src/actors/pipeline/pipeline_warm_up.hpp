#pragma once

#include "actors/pipeline/pipeline_schedule.hpp"

namespace compute::detail {

/// Takes the examples of `options` through a schedule, one unit after another, and drops their
/// answers. It blocks, and throws the first error.
void warm_up_units(caf::actor_system& system, const pipeline_schedule& schedule,
                   message_adapter& typed, const actor_options& options);

} // namespace compute::detail
