#pragma once

#include "engine/job.hpp"
#include "memory/device_context.hpp"

namespace compute::detail {

/// Gives a lane the commands of a job's current slice, which may be all of the job. The last one
/// gives `done` its event if that is not null.
void enqueue_slice(device_context& device, std::size_t lane, job& subject, driver::event* done);

/// Tells whether that could block.
bool may_block(const job& subject);

} // namespace compute::detail
