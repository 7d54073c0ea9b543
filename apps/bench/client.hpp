#pragma once

#include "bench.hpp"

#include <caf/event_based_actor.hpp>

#include <future>

namespace compute::bench {

/// The state of an actor that sends rounds of requests.
template <class Reply, class Handle, class Make, class Take>
struct client {
  using clock = std::chrono::steady_clock;

  template <class... Ts>
  void send(caf::event_based_actor* self, std::size_t index, Ts&&... values) {
    detail::request(self, receiver, std::forward<Ts>(values)...)
        .then(
            [this, self, index](Reply& reply) {
              take(index, std::move(reply));
              on_answer(self);
            },
            [this, self](caf::error& cause) {
              error = compute::to_string(cause);
              on_answer(self);
            });
  }

  void start_round(caf::event_based_actor* self) {
    waiting = width;
    for (std::size_t i = 0; i < width; ++i)
      std::apply([&](auto&&... values) { send(self, i, std::move(values)...); }, make(i));
  }

  void on_answer(caf::event_based_actor* self) {
    if (--waiting > 0)
      return;
    if (--rounds > 0 && error.empty()) {
      start_round(self);
      return;
    }
    const std::chrono::duration<double> elapsed = clock::now() - start;
    std::promise<double>{std::move(seconds)}.set_value(elapsed.count());
  }

  Handle receiver;
  Make make;
  Take take;
  std::size_t width;
  std::size_t rounds;
  std::size_t waiting = 0;
  clock::time_point start{};
  std::string error{};
  std::promise<double> seconds{};
};

/// Times requests as an event-based actor sees them. Each round sends `width` requests and waits
/// for all replies. `make(i)` returns the values of request i as a tuple, and `take(i, reply)` gets
/// its one reply. The clock runs inside the actor.
template <class Reply, class Handle, class Make, class Take>
timer requests(caf::actor_system& system, const Handle& receiver, const Make& make, Take take,
               std::size_t width = 1) {
  return [=, &system](std::size_t rounds) {
    client<Reply, Handle, Make, Take> state{receiver, make, take, width, rounds};
    auto result = state.seconds.get_future();
    const auto begin = [](caf::event_based_actor* self, decltype(state)* own) {
      own->start = std::chrono::steady_clock::now();
      own->start_round(self);
    };
    system.spawn(begin, &state);
    const auto seconds = result.get();
    require(state.error.empty(), state.error);
    return seconds;
  };
}

} // namespace compute::bench
