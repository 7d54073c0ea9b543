#include "support/task_queue.hpp"

#include <utility>

namespace compute::detail {

void task_queue::post(std::function<void()> action) {
  const std::lock_guard lock{mutex_};
  if (!wake_)
    return;
  tasks_.push_back(std::move(action));
  if (!std::exchange(awake_, true))
    wake_();
}

void task_queue::wake() {
  const std::lock_guard lock{mutex_};
  if (wake_ && !std::exchange(awake_, true))
    wake_();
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
  awake_ = !tasks_.empty();
  if (awake_)
    wake_();
}

void task_queue::close() {
  std::vector<std::function<void()>> dropped; // What they hold may post when it goes.
  const std::lock_guard lock{mutex_};
  wake_ = nullptr;
  dropped.swap(tasks_);
}

} // namespace compute::detail
