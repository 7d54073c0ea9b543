#pragma once

#include "compute/runtime/ticket.hpp"
#include "engine/job.hpp"

namespace compute::detail {

using time_point = std::chrono::steady_clock::time_point;

class gate_state {
public:
  /// Opens the gate, or cancels it with `refusal`. Only the first call counts.
  void settle(const std::optional<failure>& refusal);

  /// Tells whether the gate is shut. Throws if it was cancelled.
  bool check_shut();

  /// Lifts the hold on `waiter` or cancels it, now or when the gate is settled.
  void enlist(const job_ptr& waiter);

  /// Calls `listener` when the gate is settled, which may be now.
  void listen(std::function<void()> listener);

private:
  std::mutex mutex_;
  bool settled_ = false;
  std::optional<failure> refusal_;
  std::vector<std::weak_ptr<job>> waiters_;
  std::vector<std::function<void()>> listeners_;
};

struct ticket_state {
  /// Takes the ticket for one request. Throws if it was taken before.
  void claim();

  /// Throws if the request should not start: the ticket is cancelled or past its deadline.
  void check() const;

  /// Lets `cancel` and the deadline reach an admitted job.
  void attach(const job_ptr& admitted);

  /// Marks a request that goes to another node as running. Throws as `check` does.
  void start();

  bool cancel();

  time_point deadline() const noexcept { return deadline_; }

  void set_deadline(time_point when);

  std::shared_ptr<gate_state> gate;
  std::atomic<ticket_status> status{ticket_status::queued};
  /// Whether the request goes on after its job, so that its actor marks it as complete.
  bool outlasts_job = false;

private:
  job_ptr attached_job();

  std::atomic<bool> claimed_{false};
  std::atomic<bool> cancelled_{false};
  std::atomic<time_point> deadline_{time_point::max()};
  std::mutex mutex_;
  std::weak_ptr<job> job_;
};

} // namespace compute::detail
