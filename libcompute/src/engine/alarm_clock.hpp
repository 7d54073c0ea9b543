#pragma once

#include "engine/ticket_state.hpp"
#include "support/thread_pool.hpp"

namespace compute::detail {

/// Calls a function for a job at a given time, on a thread that starts with the first alarm.
class alarm_clock {
public:
  explicit alarm_clock(std::function<void(const job_ptr&)> ring) : ring_{std::move(ring)} {}

  void set(time_point when, const job_ptr& subject);

  /// Has the function called without a job, no later than `when`.
  void tick_by(time_point when);

  /// Takes its thread, so that no alarm lacks one later. Throws if the system has none to give.
  void start();

  /// Drops the alarms, and ignores later ones.
  void stop();

private:
  void run();
  void wake(bool is_next);

  std::function<void(const job_ptr&)> ring_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::multimap<time_point, std::weak_ptr<job>> alarms_;
  time_point tick_ = time_point::max();
  std::size_t purge_at_ = 64;
  bool running_ = false;
  bool stopped_ = false;
  thread_pool thread_{1};
};

} // namespace compute::detail
