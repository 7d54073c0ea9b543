#pragma once

#include "compute/runtime/ticket.hpp"
#include "engine/plan/job_plan.hpp"

namespace compute::detail {

struct job;

using job_ptr = std::shared_ptr<job>;
using time_point = std::chrono::steady_clock::time_point;

/// A ticket's priority, if it has one. With this alignment, Clang needs no libatomic for it.
struct alignas(2) own_priority {
  std::optional<priority_level> level{};
};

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
  /// Returns a ticket for one part of a request that has several. It has the priority of `whole`,
  /// and stops with it. The first part to start starts the whole, after which the whole's `cancel`
  /// and deadline drop no part.
  static std::shared_ptr<ticket_state> part_of(const std::shared_ptr<ticket_state>& whole);

  /// Takes the ticket for one request. Throws if it was taken before.
  void claim();

  /// Throws if the request should not start: the ticket is cancelled or past its deadline.
  void check() const;

  /// Throws if the request should not even go on: the ticket is aborted or past its finish time.
  void check_running() const;

  /// Lets `cancel` and the deadline reach an admitted job.
  void attach(const job_ptr& admitted);

  /// For a request that has no job here: has `on_change` called, on any thread, after each
  /// `cancel`, `abort` and new time. It replaces the earlier function.
  void watch(std::function<void()> on_change);

  /// Marks a request that has no job here as running. Throws as `check` does.
  void start();

  /// Marks a request that has passed `check` as running, and with it the whole that it is part of.
  void mark_running() noexcept;

  bool has_started() const noexcept { return started_; }

  bool cancel();
  void abort();
  void set_deadline(time_point when);
  void finish_by(time_point when);

  /// Returns the time by which it must start, which is no later than its `finish_time`.
  time_point deadline() const noexcept;
  time_point finish_time() const noexcept;
  bool aborted() const noexcept { return aborted_ || (whole_ && whole_->aborted()); }

  std::shared_ptr<gate_state> gate;
  std::atomic<ticket_status> status{ticket_status::queued};
  std::atomic<own_priority> priority{};

private:
  /// Tells the job, the parts and the watcher of a change.
  void pass_on();

  std::atomic<bool> claimed_{false};
  std::atomic<bool> started_{false};
  std::atomic<bool> cancelled_{false};
  std::atomic<bool> aborted_{false};
  std::atomic<time_point> deadline_{time_point::max()};
  std::atomic<time_point> finish_time_{time_point::max()};
  std::mutex mutex_;
  std::weak_ptr<job> job_;
  std::shared_ptr<ticket_state> whole_;
  std::vector<std::weak_ptr<ticket_state>> parts_;
  std::function<void()> on_change_;
};

} // namespace compute::detail
