#pragma once

#include "engine/plan/job_plan.hpp"

namespace compute::detail {

/// Adds a launch in the checking mode: the kernel works on copies of its buffers, each between two
/// zones of a known pattern. The work fails, naming the argument, if a zone is changed.
void add_guarded_launch(job_plan& plan, launch_step launch);

} // namespace compute::detail
