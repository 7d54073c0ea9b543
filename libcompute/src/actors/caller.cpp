#include "compute/actors/caller.hpp"

namespace compute::detail {

caller::call_id caller::open_call(const caf::actor& receiver,
                                  std::function<void(caf::error)> on_error) {
  const auto [known, is_new] = receivers_.try_emplace(caf::actor_cast<caf::actor_addr>(receiver));
  known->second.emplace(++last_number_, std::move(on_error));
  if (is_new && receiver)
    watch_promises(this, receiver, [this](const caf::actor_addr& ended) {
      if (const auto entry = receivers_.extract(ended))
        for (const auto& call : entry.mapped())
          call.second(make_error(errc::shut_down, "the actor has ended without an answer"));
    });
  return {known->first, last_number_};
}

bool caller::close_call(const call_id& id) {
  const auto known = receivers_.find(id.first);
  return known != receivers_.end() && known->second.erase(id.second) > 0;
}

void caller::report_out_of_line(const caf::response_promise& promise) {
  const auto& source = promise.source();
  if (auto* const sender = source ? dynamic_cast<caller*>(source->get()) : nullptr)
    sender->on_out_of_line(promise.id().request_id().integer_value());
}

std::uint64_t caller::last_request_number() const noexcept {
  return last_request_id_.request_id().integer_value();
}

} // namespace compute::detail
