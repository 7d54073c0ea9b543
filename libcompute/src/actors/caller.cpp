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

} // namespace compute::detail
