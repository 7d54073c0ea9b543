#pragma once

#include "engine/plan/job_plan.hpp"

/// Savings in work that several stages have planned, each knowing only its own part.
namespace compute::detail {

/// Lets transient slots that are never needed at once share memory, and removes unused ones.
/// Returns each slot's new index. Throws if the rest is too large for the device.
std::vector<std::size_t> reuse_memory(job_plan& plan);

/// If `memory` only holds a copy of something that nobody needs again, removes the copy and returns
/// the original. Else returns `memory`.
region skip_last_copy(job_plan& plan, region memory);

} // namespace compute::detail
