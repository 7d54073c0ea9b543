#include "actors/task_queue.hpp"

#include "compute/actors/type_ids.hpp"

#include <utility>

namespace compute::detail {

void task_queue::post(std::function<void()> action) {
  std::unique_lock lock{mutex_};
  if (closed_)
    return;
  tasks_.push_back(std::move(action));
  wake_once(lock);
}

void task_queue::wake() {
  std::unique_lock lock{mutex_};
  wake_once(lock);
}

void task_queue::wake_once(std::unique_lock<std::mutex>& lock) {
  if (std::exchange(awake_, true))
    return;
  lock.unlock();
  // This handle outlives the lock. If it is the last one, the owner ends here and calls `close`.
  caf::actor handle;
  const std::lock_guard waking{wake_mutex_};
  handle = caf::actor_cast<caf::actor>(owner_);
  if (handle)
    send_anonymously(handle, signal{});
}

void task_queue::run(const std::function<void()>& first) {
  std::unique_lock lock{mutex_};
  awake_ = true;
  if (first) {
    lock.unlock();
    first();
    lock.lock();
  }
  for (int round = 0; round < max_rounds && !tasks_.empty(); ++round) {
    running_.swap(tasks_);
    lock.unlock();
    for (auto& action : running_)
      std::exchange(action, nullptr)();
    running_.clear();
    lock.lock();
  }
  awake_ = false;
  if (!tasks_.empty())
    wake_once(lock);
}

void task_queue::close() {
  std::vector<std::function<void()>> dropped; // What they hold may post when it goes.
  const std::scoped_lock lock{mutex_, wake_mutex_};
  closed_ = true;
  owner_ = nullptr;
  dropped.swap(tasks_);
}

} // namespace compute::detail
