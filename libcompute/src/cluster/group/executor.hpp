#pragma once

#include "actors/submit.hpp"
#include "engine/mover.hpp"

namespace compute::detail {

/// Runs the requests of one actor on one device, here or on another node. No member blocks.
class executor {
public:
  virtual ~executor() = default;

  /// Takes a request, or throws without a report. Returns its job if that is in this process.
  virtual std::weak_ptr<job> submit(submission next) = 0;

  /// Starts what was submitted. If that is a `lone` request, it may poll briefly for the end.
  virtual void flush([[maybe_unused]] bool lone) {}

  /// Tells whether it takes requests now.
  virtual bool is_available() const { return true; }

  /// Throws why it does not.
  virtual void check_available() const {}

  virtual location place() const = 0;
};

std::shared_ptr<executor> make_device_executor(std::shared_ptr<const planner> behavior);

} // namespace compute::detail
