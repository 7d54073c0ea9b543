#pragma once

#include "actors/planning.hpp"
#include "compute/actors/pending.hpp"

/// Requests that a handle or the manager submits itself, with no actor in between.

namespace compute::detail {

/// Adds a request's steps. If the request has an output, which goes to the host, it sets that.
using direct_plan = std::function<void(job_plan&, output&)>;

/// Submits and starts a request, or throws. If there is a `done`, it gets the request's error or
/// its output when it has ended. If there is a `payer`, the request uses its share of the device.
void submit_direct(const std::shared_ptr<engine>& device, const char* label,
                   const direct_plan& plan, std::shared_ptr<completion> done = nullptr,
                   const payer_lookup& payer = nullptr);

/// Does the same on the device of `memory`. Throws for a null handle.
void submit_direct(const device_memory& memory, const char* label, const direct_plan& plan,
                   std::shared_ptr<completion> done = nullptr);

/// Calls `begin` with a new completion and returns that. It gets the error if `begin` throws.
template <class Begin>
std::shared_ptr<completion> start(Begin begin) {
  auto done = std::make_shared<completion>();
  if (auto started = attempt([&] { begin(done); }); !started)
    done->set(std::move(started.error()));
  return done;
}

} // namespace compute::detail
