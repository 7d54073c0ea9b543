#include "compute/actors/pending.hpp"

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>

#include <chrono>
#include <thread>
#include <utility>

namespace compute::detail {

void completion::set(caf::expected<std::any> outcome) {
  std::unique_lock lock{mutex_};
  if (std::exchange(done_, true))
    return;
  outcome_ = std::move(outcome);
  const auto listeners = std::exchange(listeners_, {});
  lock.unlock();
  changed_.notify_all();
  for (const auto& listener : listeners)
    listener();
}

bool completion::is_set() {
  const std::lock_guard lock{mutex_};
  return done_;
}

caf::expected<std::any> completion::take() {
  const auto limit = std::chrono::steady_clock::now() + patience;
  if (help && !is_set())
    help(*this);
  std::unique_lock lock{mutex_};
  // Waking a thread can take longer than the work that it waits for.
  while (!done_ && std::chrono::steady_clock::now() < limit) {
    lock.unlock();
    std::this_thread::yield();
    lock.lock();
  }
  changed_.wait(lock, [this] { return done_; });
  return std::exchange(outcome_, make_error(errc::invalid_argument, "the result was taken before"));
}

void completion::listen(std::function<void()> listener) {
  std::unique_lock lock{mutex_};
  if (!done_) {
    listeners_.push_back(std::move(listener));
    return;
  }
  lock.unlock();
  listener();
}

// NOLINTNEXTLINE(bugprone-exception-escape): only a lack of memory could throw
loan::~loan() {
  done_->set(outcome_ ? std::move(*outcome_)
                      : make_error(errc::shut_down, "the actor has ended without an answer"));
}

actor_of<caf::ok_atom(caf::get_atom)> spawn_relay(caf::actor_system& system,
                                                  std::shared_ptr<completion> state) {
  // A promise must stay on its actor's thread, so the thread with the result sends a message.
  const auto relay = [](caf::event_based_actor* self,
                        const std::shared_ptr<completion>& result) -> caf::behavior {
    const auto promise = std::make_shared<caf::response_promise>();
    return {[self, result, promise](caf::get_atom) {
              *promise = self->make_response_promise();
              result->listen([handle = caf::actor_cast<caf::actor>(self)] {
                send_anonymously(handle, caf::ok_atom_v);
              });
            },
            [self, promise](caf::ok_atom) {
              promise->deliver(caf::ok_atom_v);
              self->quit();
            }};
  };
  return caf::actor_cast<actor_of<caf::ok_atom(caf::get_atom)>>(
      system.spawn(relay, std::move(state)));
}

} // namespace compute::detail
