#pragma once

#include "compute/values/errc.hpp"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

namespace compute::detail {

/// Runs tasks that may block for any time. A few threads serve them all, and a supervisor adds one
/// whenever a task has waited too long. Added threads end when they have been idle for a second.
class elastic_pool {
public:
  /// It gets null, or else the reason why it cannot run, and must then not block. It must not
  /// throw.
  using task = std::function<void(const failure*)>;

  /// Up to `kept` threads start as soon as they are needed, and stay. Each further one, up to
  /// `most` in all, starts after `patience`.
  elastic_pool(std::size_t kept, std::size_t most, std::chrono::milliseconds patience)
      : kept_{kept}, most_{most}, patience_{patience} {}

  elastic_pool(const elastic_pool&) = delete;
  elastic_pool& operator=(const elastic_pool&) = delete;

  ~elastic_pool() { stop(); }

  /// Queues `work`. Throws if the pool has been closed, or if it has no thread and gets none.
  void post(task work);

  /// Refuses further tasks. Returns true if this is the first call and there are threads to end.
  bool close();

  /// Has `listener` called when the tasks of a closed pool have ended, which may be now.
  void when_drained(std::function<void()> listener);

  /// Closes the pool, and waits for its tasks and threads.
  void stop();

private:
  using clock = std::chrono::steady_clock;
  using thread_list = std::list<std::thread>;

  struct waiting_task {
    task work;
    clock::time_point since;
  };

  /// Returns false if the system has no thread to give. Needs the lock.
  bool add_worker();

  void serve(thread_list::iterator self);
  void supervise();

  /// Adds a worker for the tasks that wait, or fails them if none has come free for too long.
  void relieve(std::unique_lock<std::mutex>& lock);

  const std::size_t kept_;
  const std::size_t most_;
  const std::chrono::milliseconds patience_;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable needs_supervision_;
  std::deque<waiting_task> tasks_;
  thread_list workers_;
  thread_list ended_;
  std::thread supervisor_;
  /// The workers that are not in a task.
  std::size_t idle_ = 0;
  clock::time_point last_relief_{};
  clock::time_point last_start_{};
  bool closed_ = false;
  bool drained_ = true;
  std::function<void()> on_drained_;
};

} // namespace compute::detail
