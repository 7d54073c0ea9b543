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

private:
  using open_calls = std::map<std::uint64_t, std::function<void(caf::error)>>;

  std::map<caf::actor_addr, open_calls> receivers_;
  std::uint64_t last_number_ = 0;
};

} // namespace compute::detail
