#pragma once

#include <caf/actor_addr.hpp>

#include <functional>
#include <mutex>
#include <vector>

namespace compute::detail {

/// Brings functions from any thread to the actor that owns some state. A burst costs one wake-up.
class task_queue {
public:
  /// `owner` gets a `signal` when it should call `run`. The queue does not keep it alive.
  explicit task_queue(caf::actor_addr owner = {}) : owner_{std::move(owner)} {}

  /// Queues `action`, which must not throw. After `close`, drops it.
  void post(std::function<void()> action);

  /// Has the owner call `run`, unless that is under way.
  void wake();

  /// Calls `first`, if any, and then what has been posted, also meanwhile.
  void run(const std::function<void()>& first = nullptr);

  /// Drops what is waiting. Once this returns, no thread sends the owner a signal.
  void close();

private:
  /// After so many rounds, `run` lets its thread do other work.
  static constexpr int max_rounds = 4;

  void wake_once(std::unique_lock<std::mutex>& lock);

  /// The owner needs `mutex_` as soon as it is awake, so waking it takes another.
  std::mutex wake_mutex_;
  caf::actor_addr owner_;
  std::mutex mutex_;
  std::vector<std::function<void()>> tasks_;
  std::vector<std::function<void()>> running_;
  bool awake_ = false;
  bool closed_ = false;
};

} // namespace compute::detail
