#pragma once

#include "compute/actors/actor.hpp"
#include "compute/actors/error.hpp"
#include "compute/values/access.hpp"

#include <any>
#include <condition_variable>
#include <functional>
#include <future>
#include <mutex>

namespace compute {

namespace detail {

/// The result of an operation, set once by any thread.
class completion {
public:
  /// Ignores all calls but the first.
  void set(caf::expected<std::any> outcome);

  bool is_set();

  /// Waits for the result and moves it out.
  caf::expected<std::any> take();

  /// Calls `listener` when the result is there, which may be now.
  void listen(std::function<void()> listener);

  /// How long `take` polls before it sleeps. Set it before anybody else has this object.
  std::chrono::nanoseconds patience = std::chrono::microseconds{300};
  /// What `take` does first, to bring the result about on its own thread. Set it as early.
  std::function<void(completion&)> help;

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool done_ = false;
  caf::expected<std::any> outcome_{std::any{}};
  std::vector<std::function<void()>> listeners_;
};

/// Stands for memory that the application has lent. Whatever may use that memory holds this, and
/// the last holder passes the result on.
class loan {
public:
  explicit loan(std::shared_ptr<completion> done) : done_{std::move(done)} {}

  loan(const loan&) = delete;
  loan& operator=(const loan&) = delete;

  ~loan();

  /// Sets the result. Only one holder may call it.
  void settle(caf::expected<std::any> outcome) { outcome_.emplace(std::move(outcome)); }

private:
  std::shared_ptr<completion> done_;
  std::optional<caf::expected<std::any>> outcome_;
};

/// Returns an actor that answers one request once `state` has its result, and then ends.
actor_of<caf::ok_atom(caf::get_atom)> spawn_relay(caf::actor_system& system,
                                                  std::shared_ptr<completion> state);

/// Gives an untyped result its type.
template <class T>
using converter = T (*)(std::any&&);

template <class T>
caf::expected<T> convert(caf::expected<std::any> outcome, converter<T> typed) {
  if (!outcome)
    return std::move(outcome.error());
  if constexpr (std::is_void_v<T>)
    return {};
  else
    return typed(std::move(*outcome));
}

} // namespace detail

/// The coming result of an operation that has started. Take it once, with `get`, `then` or
/// `future`; a second try gives an error.
template <class T>
class [[nodiscard]] pending {
public:
  /// For the library's own use.
  pending(std::shared_ptr<detail::completion> state, detail::converter<T> typed)
      : state_{std::move(state)}, typed_{typed} {}

  /// Blocks until the result is there. Do not call it in an event-based actor.
  caf::expected<T> get() { return detail::convert(state_->take(), typed_); }

  /// Has the event-based actor `self` call `on_value(T)` or `on_error(caf::error&)` later, like the
  /// handlers of a request.
  template <class Self, class OnValue, class OnError>
  void then(Self self, OnValue on_value, OnError on_error) {
    const auto relay = detail::spawn_relay(self->system(), state_);
    const auto handlers =
        std::make_shared<std::pair<OnValue, OnError>>(std::move(on_value), std::move(on_error));
    detail::request(self, relay, caf::get_atom_v)
        .then(
            [state = state_, typed = typed_, handlers](caf::ok_atom) {
              auto result = detail::convert(state->take(), typed);
              if (!result)
                handlers->second(result.error());
              else if constexpr (std::is_void_v<T>)
                handlers->first();
              else
                handlers->first(std::move(*result));
            },
            [handlers](caf::error& error) { handlers->second(error); });
  }

  /// Returns a future that gets the result. Errors arrive in its value, and not as exceptions.
  std::future<caf::expected<T>> future() {
    const auto promise = std::make_shared<std::promise<caf::expected<T>>>();
    state_->listen([promise, state = state_, typed = typed_] {
      promise->set_value(detail::convert(state->take(), typed));
    });
    return promise->get_future();
  }

private:
  friend detail::access;

  std::shared_ptr<detail::completion> state_;
  detail::converter<T> typed_;
};

} // namespace compute
