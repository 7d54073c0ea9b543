#pragma once

#include "actors/planner.hpp"
#include "engine/job.hpp"
#include "engine/mover.hpp"

namespace compute::detail {

/// News of one request. It is answered once and ends once, together or in either order.
struct report {
  bool answers = false;
  bool ends = false;
  /// It waits for a gate, so it should hold up no other.
  bool gated = false;
  /// It failed with its node and changed nothing, so another may run it.
  bool repeatable = false;
  std::vector<operand> outputs{};
  std::optional<failure> error{};
};

inline report failed_with(const failure& cause) {
  return {.answers = true, .ends = true, .error = cause};
}

/// A request for an executor.
struct assignment {
  request_values values;
  /// Is called on any thread, perhaps at once.
  std::function<void(report)> tell;
  /// Where the first output should go, if it has this size.
  host_memory into{};
  /// Gets the bytes of transient and of new resident memory before admission, and may throw.
  std::function<void(std::size_t, std::size_t)> reserve{};
};

/// Runs the requests of one actor on one device, here or on another node. No member blocks.
class executor {
public:
  virtual ~executor() = default;

  /// Takes a request, or throws without a report. Returns its job if that is in this process.
  virtual std::weak_ptr<job> submit(assignment next) = 0;

  /// Starts what was submitted. If that is a `lone` request, it may poll briefly for the end.
  virtual void flush([[maybe_unused]] bool lone) {}

  /// Tells whether it takes requests now.
  virtual bool is_available() const { return true; }

  /// Throws why it does not.
  virtual void check_available() const {}

  virtual location place() const = 0;
};

std::shared_ptr<executor> make_device_executor(std::shared_ptr<const planner> behavior);

/// Fails a job unless it has started.
void abandon(const std::weak_ptr<job>& submitted, const failure& reason);

} // namespace compute::detail
