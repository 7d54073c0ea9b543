#include "actors/request_actor.hpp"

#include "compute/actors/type_ids.hpp"

namespace compute::detail {

request_actor::request_actor(caf::actor_config& config, std::string label,
                             std::shared_ptr<message_adapter> typed,
                             std::shared_ptr<counters> totals)
    : caf::event_based_actor{config}, adapter_{std::move(typed)}, replies_{std::move(totals)},
      label_{std::move(label)} {}

caf::behavior request_actor::make_behavior() {
  return catch_all(this, [this](caf::message& message, caf::response_promise& promise) {
    if (adapter_->accepts(message))
      on_request(message, promise);
    else if (message.match_elements<signal>())
      on_signal();
    else
      replies_.answer(promise, refusal(adapter_->unexpected(message)));
  });
}

caf::error request_actor::decode(caf::message& message, request_values& request) {
  try {
    return adapter_->decode(message, request);
  } catch (...) {
    return refusal(current_failure(errc::function_failed).within("a mapping or size function"));
  }
}

caf::expected<caf::message> request_actor::encode(std::span<operand> outputs,
                                                  const caf::message& request) {
  try {
    return adapter_->encode(outputs, request);
  } catch (...) {
    return refusal(current_failure(errc::function_failed).within("the reply's mapping"));
  }
}

} // namespace compute::detail
