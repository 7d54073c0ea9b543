#include "compute/actors/stream.hpp"

#include "compute/actors/type_ids.hpp"

#include <caf/actor_system.hpp>

#include <deque>

namespace compute::detail {

namespace {

/// What the three actors of a stream share. The feeder and the drainer have threads of their own.
///
///     feeder -> unsent -> sender -> (the user's actor) -> in flight, in order -> drainer
class stream_state : public std::enable_shared_from_this<stream_state> {
public:
  stream_state(chunk_source next, std::function<std::any()> finish, const stream_options& options)
      : next_{std::move(next)}, finish_{std::move(finish)}, options_{options},
        on_cancel_{options.stop,
                   [this] { end(make_error(errc::cancelled, "the stream was cancelled")); }} {}

  void feed(const caf::actor& sender) {
    for (std::size_t last_bytes = 0; await_room(last_bytes);) {
      auto produced = guarded("the stream's producer", [this] { return next_(stop_.get_token()); });
      const std::lock_guard lock{mutex_};
      if (!produced)
        in_flight_.push_back({0, [error = produced.error()] { return error; }});
      if (!produced || !*produced)
        break;
      last_bytes = (*produced)->bytes;
      bytes_ += last_bytes;
      unsent_.emplace_back(delivered_ + in_flight_.size(), std::move(**produced));
      in_flight_.push_back({last_bytes, nullptr});
      send_anonymously(sender, signal{});
    }
    next_ = nullptr;
    const std::lock_guard lock{mutex_};
    feeding_ = false;
    changed_.notify_all();
  }

  void send_all(caller* self) {
    std::unique_lock lock{mutex_};
    auto chunks = std::exchange(unsent_, {});
    lock.unlock();
    for (auto& [number, next] : chunks)
      next.send(self, [state = shared_from_this(), at = number](handover reply) {
        state->arrived(at, std::move(reply));
      });
  }

  caf::expected<std::any> drain() {
    while (auto deliver = await_reply()) {
      auto error = guarded("the stream's consumer", std::exchange(deliver, nullptr));
      if (failed(error))
        end(std::move(error));
    }
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return !feeding_; });
    in_flight_.clear();
    unsent_.clear();
    if (failed(error_))
      return error_;
    return finish_();
  }

private:
  struct place {
    std::size_t bytes;
    handover reply;
  };

  template <class Function>
  static std::invoke_result_t<Function> guarded(const char* who, const Function& function) {
    try {
      return function();
    } catch (...) {
      return to_error(current_failure(errc::function_failed).within(who));
    }
  }

  void end(caf::error cause) {
    {
      const std::lock_guard lock{mutex_};
      if (!failed(error_))
        error_ = std::move(cause);
      changed_.notify_all();
    }
    stop_.request_stop();
  }

  /// Returns false if the stream has failed.
  bool await_room(std::size_t bytes) {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [&] {
      return failed(error_) || in_flight_.empty() ||
             (in_flight_.size() < options_.chunks && bytes_ + bytes <= options_.bytes);
    });
    return !failed(error_);
  }

  void arrived(std::size_t number, handover reply) {
    const std::lock_guard lock{mutex_};
    if (!failed(error_))
      in_flight_[number - delivered_].reply = std::move(reply);
    changed_.notify_all();
  }

  /// Frees the place of the reply that it gave last. Returns null at the end.
  handover await_reply() {
    std::unique_lock lock{mutex_};
    if (std::exchange(consuming_, true)) {
      bytes_ -= in_flight_.front().bytes;
      in_flight_.pop_front();
      ++delivered_;
      changed_.notify_all();
    }
    changed_.wait(lock, [this] {
      return failed(error_) || (in_flight_.empty() ? !feeding_ : bool{in_flight_.front().reply});
    });
    if (failed(error_) || in_flight_.empty())
      return nullptr;
    return std::exchange(in_flight_.front().reply, nullptr);
  }

  chunk_source next_;
  std::function<std::any()> finish_;
  stream_options options_;
  std::stop_source stop_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<std::pair<std::size_t, chunk>> unsent_;
  std::deque<place> in_flight_;
  std::size_t delivered_ = 0;
  std::size_t bytes_ = 0;
  bool feeding_ = true;
  bool consuming_ = false;
  caf::error error_;
  std::stop_callback<std::function<void()>> on_cancel_; // Last, as it may run at once.
};

class chunk_sender final : public caller {
public:
  chunk_sender(caf::actor_config& config, std::shared_ptr<stream_state> state)
      : caller{config}, state_{std::move(state)} {}

  caf::behavior make_behavior() override {
    return {[this](signal) { state_->send_all(this); }};
  }

  void on_exit() override { state_ = nullptr; }

private:
  std::shared_ptr<stream_state> state_;
};

} // namespace

std::shared_ptr<completion> start_stream(caf::actor_system& system, chunk_source next,
                                         std::function<std::any()> finish,
                                         const stream_options& options) {
  auto done = std::make_shared<completion>();
  if (!is_registered<signal>()) {
    done->set(make_error(errc::not_set_up, "a stream needs compute::setup(config)"));
    return done;
  }
  const auto state = std::make_shared<stream_state>(std::move(next), std::move(finish), options);
  const auto sender = system.spawn<chunk_sender>(state);
  system.spawn<caf::detached>([state](const caf::actor& to) { state->feed(to); }, sender);
  const auto drain = [state, done](const caf::actor& to_end) {
    done->set(state->drain());
    caf::anon_send_exit(to_end, caf::exit_reason::user_shutdown);
  };
  system.spawn<caf::detached>(drain, sender);
  return done;
}

} // namespace compute::detail
