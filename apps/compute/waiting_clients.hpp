#pragma once

#include "terminal/latencies.hpp"

#include "compute/actors/error.hpp"

#include <caf/actor_system.hpp>
#include <caf/event_based_actor.hpp>

#include <atomic>
#include <condition_variable>
#include <mutex>

/// Puts an actor under load, for the program and the benchmark.
namespace compute::load {

/// What the clients have seen.
struct outcome {
  double requests_per_second() const { return static_cast<double>(times.count()) / seconds; }

  /// The time from the first client's start to the last answer.
  double seconds = 0;
  terminal::latencies times;
};

/// Event-based actors that each send a request, wait for its answer, and send the next at once.
/// They stop at the first error.
class waiting_clients {
public:
  /// Starts `count` clients. `make(i)` returns the values of a request of client i as a tuple.
  /// `take(i, reply)` gets the last answer of client i. One thread at a time calls `take`.
  template <class Reply, class Handle, class Make, class Take>
  waiting_clients(std::in_place_type_t<Reply>, caf::actor_system& system, const Handle& receiver,
                  std::size_t count, const Make& make, const Take& take) {
    using kind = client<Reply, Handle, Make, Take>;
    shared_->running = count;
    for (std::size_t i = 0; i < count; ++i)
      system.spawn(kind::send, std::make_shared<kind>(kind{shared_, receiver, make, take, i}));
  }

  waiting_clients(const waiting_clients&) = delete;
  waiting_clients& operator=(const waiting_clients&) = delete;

  ~waiting_clients() { stop(); }

  /// Lets the clients go on until `seconds` after their start, and waits for their last answers.
  /// Throws the first error.
  outcome finish(double seconds = 0) {
    {
      std::unique_lock lock{shared_->mutex};
      shared_->ended.wait_until(lock, shared_->start + std::chrono::duration<double>{seconds},
                                [&] { return shared_->running == 0; });
    }
    stop();
    if (!shared_->error.empty())
      throw std::runtime_error{shared_->error};
    return shared_->seen;
  }

private:
  using clock = std::chrono::steady_clock;

  struct shared_state {
    const clock::time_point start = clock::now();
    std::atomic<bool> stopping = false;
    std::mutex mutex;
    std::condition_variable ended;
    std::size_t running = 0;
    std::string error;
    outcome seen;
  };

  template <class Reply, class Handle, class Make, class Take>
  struct client {
    static void send(caf::event_based_actor* self, const std::shared_ptr<client>& me) {
      const auto request = [&](auto&&... values) {
        me->sent = clock::now();
        detail::request(self, me->receiver, std::move(values)...)
            .then(
                [self, me](Reply& reply) {
                  if (me->goes_on_after(reply))
                    send(self, me);
                },
                [me](caf::error& cause) { me->fail(cause); });
      };
      std::apply(request, me->make(me->index));
    }

    /// The times go to the shared record in groups, so that clients seldom meet at its lock.
    bool goes_on_after(Reply& reply) {
      const auto now = clock::now();
      recent[filled++] = now - sent;
      const bool goes_on = !shared->stopping;
      if (goes_on && filled < recent.size())
        return true;
      const std::lock_guard lock{shared->mutex};
      for (const auto time : std::span{recent}.first(std::exchange(filled, 0)))
        shared->seen.times.add(time);
      if (goes_on)
        return true;
      shared->seen.seconds = std::max(shared->seen.seconds,
                                      std::chrono::duration<double>{now - shared->start}.count());
      take(index, std::move(reply));
      leave();
      return false;
    }

    void fail(const caf::error& cause) {
      shared->stopping = true;
      const std::lock_guard lock{shared->mutex};
      if (shared->error.empty())
        shared->error = compute::to_string(cause);
      leave();
    }

    void leave() {
      if (--shared->running == 0)
        shared->ended.notify_all();
    }

    std::shared_ptr<shared_state> shared;
    Handle receiver;
    Make make;
    Take take;
    std::size_t index;
    clock::time_point sent{};
    std::array<std::chrono::nanoseconds, 64> recent{};
    std::size_t filled = 0;
  };

  void stop() {
    shared_->stopping = true;
    std::unique_lock lock{shared_->mutex};
    shared_->ended.wait(lock, [&] { return shared_->running == 0; });
  }

  std::shared_ptr<shared_state> shared_ = std::make_shared<shared_state>();
};

} // namespace compute::load
