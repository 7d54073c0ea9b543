#include "support/elastic_pool.hpp"

#include "support/thread_pool.hpp"

#include <utility>

namespace compute::detail {

namespace {

constexpr std::chrono::seconds longest_idleness{1};

} // namespace

void elastic_pool::post(task work) {
  const std::lock_guard lock{mutex_};
  if (closed_)
    throw failure{errc::shut_down, "the manager has shut down"};
  if (!supervisor_.joinable()) {
    supervisor_ = try_thread([this] { supervise(); });
    if (!supervisor_.joinable())
      throw out_of_threads();
    drained_ = false;
  }
  tasks_.push_back({std::move(work), clock::now()});
  if (tasks_.size() <= idle_)
    has_work_.notify_one();
  else if (workers_.size() >= kept_ || !add_worker())
    needs_supervision_.notify_one();
}

bool elastic_pool::close() {
  const std::lock_guard lock{mutex_};
  has_work_.notify_all();
  needs_supervision_.notify_one();
  return !std::exchange(closed_, true) && !drained_;
}

void elastic_pool::when_drained(std::function<void()> listener) {
  std::unique_lock lock{mutex_};
  if (!drained_) {
    on_drained_ = std::move(listener);
    return;
  }
  lock.unlock();
  listener();
}

void elastic_pool::stop() {
  close();
  std::unique_lock lock{mutex_};
  auto supervisor = std::move(supervisor_);
  lock.unlock();
  if (supervisor.joinable())
    supervisor.join();
}

bool elastic_pool::add_worker() {
  const auto place = workers_.emplace(workers_.end());
  *place = try_thread([this, place] { serve(place); });
  if (!place->joinable()) {
    workers_.erase(place);
    return false;
  }
  ++idle_;
  return true;
}

void elastic_pool::serve(thread_list::iterator self) {
  const auto is_needed = [this] { return closed_ || !tasks_.empty(); };
  std::unique_lock lock{mutex_};
  for (;;) {
    if (workers_.size() <= kept_)
      has_work_.wait(lock, is_needed);
    else
      has_work_.wait_for(lock, longest_idleness, is_needed);
    if (tasks_.empty() && (closed_ || workers_.size() > kept_))
      break;
    if (tasks_.empty())
      continue;
    auto work = std::move(tasks_.front().work);
    tasks_.pop_front();
    last_start_ = clock::now();
    --idle_;
    lock.unlock();
    std::exchange(work, nullptr)(nullptr);
    lock.lock();
    ++idle_;
  }
  --idle_;
  ended_.splice(ended_.end(), workers_, self);
  needs_supervision_.notify_one();
}

void elastic_pool::supervise() {
  std::unique_lock lock{mutex_};
  while (!closed_ || !tasks_.empty() || !workers_.empty() || !ended_.empty()) {
    if (!ended_.empty()) {
      auto ended = std::exchange(ended_, {});
      lock.unlock();
      for (auto& thread : ended)
        thread.join();
      lock.lock();
    } else if (tasks_.size() <= idle_ || workers_.size() >= most_) {
      needs_supervision_.wait(lock);
    } else if (const auto due = std::max(tasks_[idle_].since, last_relief_) + patience_;
               clock::now() < due) {
      needs_supervision_.wait_until(lock, due);
    } else {
      relieve(lock);
    }
  }
  drained_ = true;
  const auto listener = std::exchange(on_drained_, nullptr);
  lock.unlock();
  if (listener)
    listener();
}

void elastic_pool::relieve(std::unique_lock<std::mutex>& lock) {
  last_relief_ = clock::now();
  if (add_worker() ||
      last_relief_ < std::max(tasks_.front().since, last_start_) + longest_wait_for_thread)
    return;
  // The tasks that run may be waiting for these.
  auto refused = std::exchange(tasks_, {});
  lock.unlock();
  const auto cause = out_of_threads();
  for (const auto& next : refused)
    next.work(&cause);
  refused.clear();
  lock.lock();
}

} // namespace compute::detail
