#include "cluster/server/server_core.hpp"

namespace compute::detail {

server_core::server_core(const std::shared_ptr<manager_core>& core, catalog::scope allowed,
                         server_options options)
    : options_{std::move(options)}, catalog_{core, allowed, options_.per_client} {
  network_.emplace(
      *core, std::max<std::chrono::nanoseconds>(options_.client_timeout, 4 * tick_time), nullptr);
}

void server_core::listen() {
  address_ =
      to_string(network_->listen({options_.bind, options_.port}, [this] { return accept(); }));
}

std::shared_ptr<endpoint> server_core::accept() {
  const std::lock_guard lock{mutex_};
  if (leaving_ || sessions_.size() >= options_.max_clients)
    return nullptr;
  const auto place = sessions_.emplace(sessions_.end());
  auto session = std::make_shared<server_session>(catalog_, network_->queue(), [this, place] {
    const std::lock_guard ending{mutex_};
    sessions_.erase(place);
    ended_.notify_all();
  });
  *place = session;
  return session;
}

server_core::~server_core() {
  network_->stop_listening();
  std::unique_lock lock{mutex_};
  leaving_ = true;
  for (const auto& next : sessions_)
    network_->queue()->post([next] {
      if (const auto alive = next.lock())
        alive->leave();
    });
  ended_.wait_for(lock, options_.drain_time, [this] { return sessions_.empty(); });
  lock.unlock();
  network_.reset();
  catalog_.builders.stop();
  catalog_.allocators.stop();
}

} // namespace compute::detail
