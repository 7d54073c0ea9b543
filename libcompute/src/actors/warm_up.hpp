#pragma once

#include "actors/submit.hpp"

namespace compute::detail {

/// Runs each example of a spawn, and waits until it has ended. `start` submits and starts a
/// request, and has all its reports told. Throws the first error.
void run_examples(message_adapter& typed, std::span<const caf::message> examples,
                  const std::function<void(submission)>& start);

/// Does the same on the planner's device, alone and merged.
void run_examples(message_adapter& typed, std::span<const caf::message> examples,
                  const planner& behavior, const terms& usual);

} // namespace compute::detail
