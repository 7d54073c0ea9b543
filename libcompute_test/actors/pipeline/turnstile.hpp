#pragma once

#include "actors/stages.hpp"

#include "compute/scheduling.hpp"

#include <condition_variable>

/// What the tests of pipelines with host functions share.
namespace test {

/// A host function that notes the first number of each array, and blocks until it is opened. It
/// opens when it goes, and fails an array that starts with -1.
class turnstile {
public:
  turnstile() = default;
  turnstile(const turnstile&) = delete;
  turnstile& operator=(const turnstile&) = delete;

  ~turnstile() { open(); }

  auto function() const {
    return [own = state_](ints values) -> caf::expected<ints> {
      std::unique_lock lock{own->mutex};
      own->seen.push_back(values.at(0));
      own->changed.notify_all();
      own->changed.wait(lock, [&] { return own->is_open; });
      if (values[0] == -1)
        return make_error(errc::invalid_argument, "it is negative");
      return values;
    };
  }

  void await_calls(std::size_t count) const {
    std::unique_lock lock{state_->mutex};
    REQUIRE(state_->changed.wait_for(lock, std::chrono::minutes{2},
                                     [&] { return state_->seen.size() >= count; }));
  }

  void open() const {
    const std::lock_guard lock{state_->mutex};
    state_->is_open = true;
    state_->changed.notify_all();
  }

  ints seen() const {
    const std::lock_guard lock{state_->mutex};
    return state_->seen;
  }

private:
  struct shared_state {
    std::mutex mutex;
    std::condition_variable changed;
    ints seen;
    bool is_open = false;
  };

  std::shared_ptr<shared_state> state_ = std::make_shared<shared_state>();
};

/// Returns a chain whose requests end with a ticket.
template <class... Stages>
auto ticket_chain(const Stages&... stages) {
  pipeline_builder<ints, ticket> builder;
  auto [value] = builder.inputs();
  int number = 0;
  ((value = builder.add(std::to_string(++number), stages, value)), ...);
  return builder.finish(value);
}

/// Sends plain messages to one actor, and takes the answers in the order in which they come.
class correspondent {
public:
  template <class Handle>
  explicit correspondent(const Handle& receiver)
      : self_{shared().system}, receiver_{caf::actor_cast<caf::actor>(receiver)} {}

  void send(ints values, const ticket& control = {}) {
    detail::send(self_, receiver_, std::move(values), control);
  }

  caf::expected<ints> next() {
    std::optional<caf::expected<ints>> answer;
    self_->receive([&](ints& result) { answer.emplace(std::move(result)); },
                   [&](caf::error& error) { answer.emplace(std::move(error)); },
                   caf::after(std::chrono::minutes{2}) >> [] {});
    return answer.value_or(make_error(errc::unreachable, "no answer came"));
  }

  /// Checks that no answer is waiting, and that the actor has taken all earlier requests.
  void sync() {
    detail::send(self_, receiver_, std::string{"nonsense"});
    fails(next(), errc::unexpected_message);
  }

private:
  caf::scoped_actor self_;
  caf::actor receiver_;
};

} // namespace test
