#pragma once

#include "compute/actors/pending.hpp"
#include "engine/job.hpp"

/// Jobs that a handle or the manager admits itself, with no actor in between.
namespace compute::detail {

job_ptr make_direct_job(std::shared_ptr<engine> device, const char* label);

/// Returns a job for the device of `memory`. Throws for a null handle.
job_ptr make_direct_job(const device_memory& memory, const char* label);

/// Admits and starts a job. If there is a `done`, it gets the job's error or what `result` returns.
void submit(const job_ptr& next, std::shared_ptr<completion> done = nullptr,
            std::function<std::any(job&)> result = nullptr);

/// Calls `begin` with a new completion and returns that. It gets the error if `begin` throws.
template <class Begin>
std::shared_ptr<completion> start(Begin begin) {
  auto done = std::make_shared<completion>();
  if (auto started = attempt([&] { begin(done); }); !started)
    done->set(std::move(started.error()));
  return done;
}

} // namespace compute::detail
