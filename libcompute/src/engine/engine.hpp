#pragma once

#include "engine/alarm_clock.hpp"
#include "engine/load_gauge.hpp"
#include "engine/queue/batch.hpp"
#include "engine/queue/staging.hpp"

#include <unordered_set>

namespace compute::detail {

/// Returns the error for what depends on a lost context.
failure context_lost();

/// Runs the jobs of one device. Only `open` and `close` block.
///
///     admit -> (earlier jobs, gate) -> ready -> batch in flight -> on_done
///                                      |   ^                   \      ^
///                              allocate, upload              download
///
/// One in-order queue runs all steps, so a job may be queued as soon as the jobs that it conflicts
/// with are. Whoever makes jobs ready may launch them. The engine's thread launches the rest and
/// waits for the device; two more threads do the staging that blocks.
class engine {
public:
  /// Shares `adopted` if it is not null, and else creates a context when first needed.
  engine(driver::physical_device device, driver::handle<_cl_context> adopted, settings options,
         std::shared_ptr<counters> totals);

  engine(const engine&) = delete;
  engine& operator=(const engine&) = delete;

  ~engine() { close(); }

  const device& info() const noexcept { return device_.info; }

  const driver::quirks& quirks() const noexcept { return quirks_; }

  counters& totals() const noexcept { return *totals_; }

  const std::shared_ptr<counters>& shared_totals() const noexcept { return totals_; }

  const settings& options() const noexcept { return options_; }

  /// Tells whether its context has failed for good.
  bool lost() const noexcept;

  /// Returns a new engine for the same device if this one's context is lost and was its own.
  std::shared_ptr<engine> successor_if_lost() const;

  /// Bounds the jobs that come from handles and not from actors.
  const std::shared_ptr<load_gauge>& direct_load() const noexcept { return direct_load_; }

  /// Returns the opened device. The first call blocks.
  device_context& open();

  /// Fixes the job's place among the uses of its buffers, or throws. A `flush` must follow.
  void admit(const job_ptr& next);

  /// Does the same for a `mover`'s job, which names copies on this device and has no ticket.
  void admit_in_place(const job_ptr& next);

  /// Takes away a blocker that the job had before its admission.
  void unblock(const job_ptr& subject);

  /// Tells whether the last writer of `memory` is held back by a gate.
  bool waits_for_gate(const allocation& memory);

  /// Starts what is ready.
  void flush();

  /// Has the engine's thread do that, so that the caller can go on admitting.
  void hand_over();

  /// Starts what is ready. If that starts a lone batch, polls it for up to the poll time and
  /// finishes it on this thread, which saves two thread switches. Returns false if the time ran
  /// out.
  bool flush_and_poll();

  /// Answers a job with `reason` at once, unless it has started.
  void cancel(const job_ptr& subject, const failure& reason);

  /// Cancels a job if its ticket says so, now or at a later time.
  void review(const job_ptr& subject);

  /// Lets a job pass its gate.
  void lift_hold(const job_ptr& subject);

  /// Refuses new jobs, and fails those that wait for a gate.
  void refuse_more();

  /// Does the same, waits for all other jobs, and ends the threads.
  void close();

private:
  using lock_type = std::unique_lock<std::mutex>;

  /// How many batches the driver holds at most. While it has that many, the next one grows.
  static constexpr std::size_t window = 3;

  struct opened {
    explicit opened(const engine& owner);

    device_context device;
    detail::staging staging{device};
    std::array<batch, window> batches{batch{device}, batch{device}, batch{device}};
  };

  std::size_t in_flight() const noexcept { return launched_ - retired_; }
  batch& batch_at(std::size_t number) const noexcept {
    return opened_.load()->batches[(number - first_batch_) % window];
  }
  bool can_launch() const noexcept;

  bool enter(const job_ptr& next, bool held, bool in_place);
  void serve();
  void launch(lock_type& lock, bool blocking_allowed);
  void select(std::vector<job_ptr>* chosen, std::vector<job_ptr>& dropped, bool blocking_allowed);
  void retire(lock_type& lock);
  void wake_if_needed(lock_type& lock);
  void prepare(const job_ptr& subject);
  void collect(const job_ptr& subject);
  void finish(lock_type& lock, std::span<const job_ptr> jobs);
  void write_trace(const job& subject) const;
  void drop_hold(const job_ptr& subject);

  driver::physical_device device_;
  driver::quirks quirks_;
  driver::handle<_cl_context> adopted_;
  settings options_;
  std::shared_ptr<counters> totals_;
  std::shared_ptr<load_gauge> direct_load_ = std::make_shared<load_gauge>(limits{});
  bool follows_loss_ = false;

  std::mutex open_mutex_;
  std::unique_ptr<opened> opened_storage_;
  std::atomic<opened*> opened_{nullptr};

  std::mutex mutex_;
  std::condition_variable wake_;     // For the engine's thread.
  std::condition_variable progress_; // For whoever waits until jobs end.
  std::deque<job_ptr> ready_;
  std::unordered_set<job_ptr> held_;
  std::size_t unfinished_ = 0;
  std::size_t launched_ = 0;
  std::size_t retired_ = 0;
  std::size_t first_batch_ = 0; // An idle device starts over, so lone jobs get the same memory.
  std::size_t finished_batches_ = 0; // Retired, and their jobs' memory is back in the pool.
  std::size_t staged_jobs_ = 0;
  std::size_t staged_bytes_ = 0;
  bool launching_ = false;
  bool retiring_ = false;
  bool refusing_ = false;
  bool stopping_ = false;

  alarm_clock alarms_{[this](const job_ptr& subject) { review(subject); }};
  thread_pool uploader_{1};
  thread_pool downloader_{1};
  thread_pool thread_{1};
};

} // namespace compute::detail
