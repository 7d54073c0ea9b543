#pragma once

#include "compute/values/errc.hpp"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace compute::detail {

/// How long work waits for the system to have a thread for it.
inline constexpr std::chrono::seconds longest_wait_for_thread{2};

/// Starts a thread. If the system has none to give, the result is not joinable.
std::thread try_thread(std::function<void()> body);

/// Returns the error of work for which no thread could be started.
failure out_of_threads();

/// Runs tasks in the order of posting, on threads that start when needed and sleep when idle.
class thread_pool {
public:
  explicit thread_pool(std::size_t max_threads) : max_threads_{max_threads} {}

  thread_pool(const thread_pool&) = delete;
  thread_pool& operator=(const thread_pool&) = delete;

  ~thread_pool() { stop(); }

  /// Queues `work`, which must not throw. After `stop`, drops it. If the system has no thread
  /// to give, the work waits for those that the pool has. If it has none, this throws.
  void post(std::function<void()> work);

  /// Like `post`, for callers that must neither wait nor throw. If the pool has no thread and gets
  /// none, it leaves `work` untouched and returns false. After its first work, a pool has a thread.
  bool try_post(std::function<void()>&& work);

  /// Calls `body` with 0 to `count` - 1, at once where threads are free, and waits for all calls.
  /// The caller takes part, and the pool grows only to the threads that `count` needs. Rethrows the
  /// first exception.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& body);

  /// Runs what is queued and ends the threads.
  void stop();

private:
  /// Returns false if the system has no thread to give. Needs the lock.
  bool add_thread();

  void serve();

  std::size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::vector<std::thread> threads_;
  std::size_t idle_ = 0;
  bool stopping_ = false;
};

} // namespace compute::detail
