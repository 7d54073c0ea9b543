#pragma once

#include "actors/submit.hpp"
#include "engine/mover.hpp"

namespace compute::detail {

inline report refused_with(const failure& cause) {
  return {.answers = true, .ends = true, .refused = true, .error = cause};
}

/// Runs the requests of one actor on one device, here or on another node. Only `warm_up` blocks.
class executor {
public:
  virtual ~executor() = default;

  /// Takes a request, or throws without a report. Returns its job if that is in this process.
  virtual std::weak_ptr<job> submit(submission next) = 0;

  /// Starts what was submitted. If that is a `lone` request, it may poll briefly for the end.
  virtual void flush([[maybe_unused]] bool lone) {}

  /// Throws if it can tell, without running the request, that it would refuse it.
  virtual void check([[maybe_unused]] const request_values& values) const {}

  /// Runs the examples of a spawn. Throws the first error.
  virtual void warm_up(message_adapter& typed, std::span<const caf::message> examples);

  /// Tells whether it takes requests now.
  virtual bool is_available() const { return true; }

  /// Throws why it does not.
  virtual void check_available() const {}

  virtual location place() const = 0;
};

/// Returns the executor that submits to the planner's device, on the `usual` terms.
std::shared_ptr<executor> make_device_executor(std::shared_ptr<const planner> behavior,
                                               terms usual);

} // namespace compute::detail
