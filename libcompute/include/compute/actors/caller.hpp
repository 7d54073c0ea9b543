#pragma once

#include "compute/actors/error.hpp"

#include <caf/event_based_actor.hpp>

#include <map>

namespace compute::detail {

/// An actor whose requests are answered even if their receiver ends while it holds their promise.
class caller : public caf::event_based_actor {
public:
  using caf::event_based_actor::event_based_actor;

  /// Names a request by its receiver and its number.
  using call_id = std::pair<caf::actor_addr, std::uint64_t>;

  /// Notes a request that has been sent. `on_error` is called if `receiver` ends before its answer.
  call_id open_call(const caf::actor& receiver, std::function<void(caf::error)> on_error);

  /// Returns false if the request has had that error.
  bool close_call(const call_id& id);

  /// Tells the sender of a request, if that is a caller, that the answer keeps no place among its
  /// others: the request waits for a gate, or is about to be refused.
  static void report_out_of_line(const caf::response_promise& promise);

protected:
  /// Returns the number under which CAF has sent this actor's latest request.
  std::uint64_t last_request_number() const noexcept;

  /// Takes such a report of the request with this number. It is called on the receiver's thread.
  virtual void on_out_of_line(std::uint64_t /*number*/) {}

private:
  using open_calls = std::map<std::uint64_t, std::function<void(caf::error)>>;

  std::map<caf::actor_addr, open_calls> receivers_;
  std::uint64_t last_number_ = 0;
};

} // namespace compute::detail
