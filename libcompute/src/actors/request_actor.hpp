#pragma once

#include "actors/reply_queue.hpp"
#include "compute/actors/message_adapter.hpp"

#include <caf/event_based_actor.hpp>

namespace compute::detail {

/// An actor behind a typed front. It takes that front's requests and `signal`, and refuses the
/// rest.
class request_actor : public caf::event_based_actor {
public:
  /// `label` is what its errors begin with.
  request_actor(caf::actor_config& config, std::string label,
                std::shared_ptr<message_adapter> typed, std::shared_ptr<counters> totals);

  caf::behavior make_behavior() final;

protected:
  virtual void on_request(caf::message& message, caf::response_promise& promise) = 0;

  virtual void on_signal() = 0;

  caf::error refusal(const failure& cause) const { return to_error(cause.within(label_)); }

  /// These two turn what the application's functions throw into errors.
  caf::error decode(caf::message& message, request_values& request);
  caf::expected<caf::message> encode(std::span<operand> outputs, const caf::message& request);

  std::shared_ptr<message_adapter> adapter_;
  reply_queue replies_;

private:
  std::string label_;
};

} // namespace compute::detail
