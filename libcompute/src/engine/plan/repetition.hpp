#pragma once

#include "engine/plan/job_plan.hpp"

namespace compute::detail {

/// Has the steps from `first` on run for `rounds` rounds, or until `flag` is set. A status among
/// the steps is zeroed before the first round, and checked after the last. Returns where the number
/// of rounds is once the job has run.
std::shared_ptr<std::uint64_t> repeat_steps(job_plan& plan, std::size_t first, std::uint64_t rounds,
                                            bool is_open_ended, std::optional<region> flag);

} // namespace compute::detail
