#include "engine/alarm_clock.hpp"

#include <utility>

namespace compute::detail {

void alarm_clock::set(time_point when, const job_ptr& subject) {
  const std::lock_guard lock{mutex_};
  if (stopped_)
    return;
  // Most jobs end long before their deadline.
  if (alarms_.size() >= purge_at_) {
    std::erase_if(alarms_, [](const auto& alarm) { return alarm.second.expired(); });
    purge_at_ = 2 * alarms_.size() + 64;
  }
  const auto added = alarms_.emplace(when, subject);
  wake(added == alarms_.begin());
}

void alarm_clock::tick_by(time_point when) {
  const std::lock_guard lock{mutex_};
  if (stopped_ || when >= tick_)
    return;
  tick_ = when;
  wake(true);
}

void alarm_clock::start() {
  thread_.post([] {});
}

void alarm_clock::wake(bool is_next) {
  if (!running_)
    running_ = thread_.try_post([this] { run(); });
  else if (is_next)
    changed_.notify_one();
}

void alarm_clock::stop() {
  {
    const std::lock_guard lock{mutex_};
    stopped_ = true;
    alarms_.clear();
    tick_ = time_point::max();
  }
  changed_.notify_one();
  thread_.stop();
}

void alarm_clock::run() {
  std::unique_lock lock{mutex_};
  while (!alarms_.empty() || tick_ != time_point::max()) {
    const bool ticks = alarms_.empty() || tick_ < alarms_.begin()->first;
    const auto when = ticks ? tick_ : alarms_.begin()->first;
    if (std::chrono::steady_clock::now() < when) {
      changed_.wait_until(lock, when);
      continue;
    }
    auto subject = ticks ? nullptr : alarms_.extract(alarms_.begin()).mapped().lock();
    if (ticks)
      tick_ = time_point::max();
    lock.unlock();
    if (subject || ticks)
      ring_(std::exchange(subject, nullptr));
    lock.lock();
  }
  running_ = false;
}

} // namespace compute::detail
