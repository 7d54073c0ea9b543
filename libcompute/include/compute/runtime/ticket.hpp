#pragma once

#include "compute/values/access.hpp"
#include "compute/values/service.hpp"

#include <chrono>
#include <cstdint>
#include <memory>
#include <string>

namespace compute {

namespace detail {
struct gate_opener;
struct ticket_state;
} // namespace detail

/// Holds back the requests whose tickets name it. Copies are the same gate. It starts shut and is
/// opened or cancelled once; dropping its last copy cancels it.
class gate {
public:
  gate();

  /// Lets the waiting requests start, and later ones pass. Does nothing to a cancelled gate.
  void open() const;

  /// Fails the requests that wait here or arrive later. Does nothing to an open gate.
  void cancel() const;

private:
  friend detail::access;

  std::shared_ptr<detail::gate_opener> state_;
};

/// How far a request has come.
enum class ticket_status : std::uint8_t {
  queued,   ///< Not yet sent, or waiting on the host.
  running,  ///< Handed to the driver. It can no longer be dropped.
  complete, ///< Finished on the device.
  failed,   ///< Refused, dropped, or failed on the device.
};

/// Returns the enumerator's name.
std::string to_string(ticket_status status);

/// Watches and controls one request. Send a copy with the request and keep one. As a role,
/// `ticket{}` says that requests carry a ticket in that place.
class ticket {
public:
  /// Creates a ticket without a gate.
  ticket();

  /// Creates a ticket whose request waits for `barrier`. It cannot open the gate or keep it alive.
  explicit ticket(const gate& barrier);

  /// Returns the request's state now.
  ticket_status status() const;

  /// Drops the request unless it has started. Returns false if it is running or complete.
  bool cancel() const;

  /// Drops the request if it has not started by then.
  void set_deadline(std::chrono::steady_clock::time_point deadline) const;

  /// Does what `cancel` does, and also stops a running request between two slices or turns.
  void abort() const;

  /// Does the same at a time, with the error `deadline_exceeded`.
  void finish_by(std::chrono::steady_clock::time_point deadline) const;

  /// Gives the request a `priority` of its own, if called before it is sent. Its answer then does
  /// not wait for the sender's earlier ones.
  void set_priority(detail::priority_level level) const;

private:
  friend detail::access;

  std::shared_ptr<detail::ticket_state> state_;
};

} // namespace compute
