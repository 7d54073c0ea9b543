#pragma once

#include "engine/alarm_clock.hpp"
#include "engine/load_gauge.hpp"
#include "engine/queue/batch.hpp"
#include "engine/queue/staging.hpp"
#include "engine/schedule/scheduler.hpp"

#include <unordered_set>

namespace compute::detail {

/// Returns the error for what depends on a lost context.
failure context_lost();

/// Runs the jobs of one device. Only `open` and `close` block.
///
///     admit -> (earlier jobs, gate) -> scheduler -> batch on a lane -> on_done
///                                 \      ^    ^        |     \         ^
///                            allocate, upload  next slice      download
///
/// The `scheduler` says what runs next and where. Whoever changes what it knows asks it, and
/// launches what it gives unless that might block. Each lane has a thread that launches the rest
/// and waits for the device; two more threads do the staging that blocks.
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

  /// Returns what has been measured of those jobs.
  const std::shared_ptr<experience_book>& direct_book() const noexcept { return direct_book_; }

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

  /// Leaves the launching to the lanes' threads, so that the caller can go on admitting.
  void hand_over();

  /// Starts what is ready. If that starts a lone batch, polls it for up to the poll time and
  /// finishes it on this thread, which saves two thread switches. So it does with a batch that has
  /// called `on_ending`. Returns false if the time ran out.
  bool flush_and_poll();

  /// For a thread that waits for a job of its own. While the engine has at most one other job, it
  /// polls their batches and finishes them on this thread, whose core then has all their data.
  void poll_while_alone(const std::function<bool()>& is_over);

  /// Answers a job with `reason` at once, unless it has started.
  void cancel(const job_ptr& subject, const failure& reason);

  /// Cancels a job if its ticket says so, now or at a later time.
  void review(const job_ptr& subject);

  /// Lets a job pass its gate. A `flush` must follow.
  void lift_hold(const job_ptr& subject);

  /// Refuses new jobs, and fails those that wait for a gate.
  void refuse_more();

  /// Does the same, waits for all other jobs, and ends the threads.
  void close();

private:
  using lock_type = std::unique_lock<std::mutex>;

  /// Who is asking the scheduler: a lane's thread, or one that may or may not launch.
  struct caller {
    std::optional<std::size_t> lane{};
    bool launches = true;
  };

  struct opened {
    explicit opened(const engine& owner);

    device_context device;
    detail::staging staging{device};
    std::deque<batch> batches;
    /// The one that was used last is at the back, so lone jobs get the same memory.
    std::vector<batch*> spare;
  };

  struct lane {
    /// The batches that the driver has, oldest first.
    std::vector<batch*> under_way;
    /// A batch that this lane's thread is to enqueue.
    batch* formed = nullptr;
    /// Whether a thread waits for the oldest batch, and whether an actor has been asked to.
    bool is_retiring = false;
    bool is_offered = false;
    bool is_asleep = false;
    /// The last batch that the lane has left to a waiting thread for a moment.
    std::optional<std::size_t> lingered_for;
    std::condition_variable wake;
    thread_pool thread{1};
  };

  static double seconds_now() noexcept;

  // engine.cpp
  bool enter(const job_ptr& next, bool held, bool in_place);
  void describe(job& next);
  void drop_hold(const job_ptr& subject);
  void drop(job& subject);
  /// Returns false if its ticket lets it go on.
  bool stop_between_slices(const job_ptr& subject);
  void finish(lock_type& lock);
  void release(job& subject) const;

  // engine_flow.cpp
  void dispatch(lock_type& lock, caller who);
  void route(job& ready);
  void raise(job& subject, priority_level level);
  void leave_queue(job& subject) noexcept;
  batch* form_batch();
  bool can_start(job& subject, bool is_first);
  void start(job& subject, std::size_t index);
  void conclude(batch& done, double now);
  bool continue_after(job& subject, double seconds);

  // engine_lanes.cpp
  void start_threads();
  void serve(std::size_t index);
  void enqueue(lock_type& lock, batch& next, bool blocking_allowed);
  bool offer_to_actor(lock_type& lock, lane& own);
  bool linger(lock_type& lock, lane& own);
  bool poll(lock_type& lock, std::size_t index, std::chrono::nanoseconds longest,
            const std::function<bool()>& is_over = nullptr);
  void retire(lock_type& lock, std::size_t index, caller who);
  void wake_lanes(lock_type& lock);

  // engine_staging.cpp
  void count_as_staged(job& subject) noexcept;
  bool prepare_at_once(job& subject);
  void stage_next();
  bool has_finished_before(std::size_t number) const noexcept;
  void prepare(job& subject);
  void collect(job& subject);

  driver::physical_device device_;
  driver::quirks quirks_;
  driver::handle<_cl_context> adopted_;
  settings options_;
  std::shared_ptr<counters> totals_;
  std::shared_ptr<load_gauge> direct_load_ = std::make_shared<load_gauge>(limits{});
  std::shared_ptr<experience_book> direct_book_ = std::make_shared<experience_book>();
  std::shared_ptr<account> direct_account_ = make_account();
  std::size_t lane_count_;
  bool follows_loss_ = false;

  std::mutex open_mutex_;
  std::unique_ptr<opened> opened_storage_;
  std::size_t started_lanes_ = 0;
  std::atomic<opened*> opened_{nullptr};

  std::mutex mutex_;
  std::condition_variable progress_; // For whoever waits until jobs end.
  use_order order_{[this](candidate& ready) { ready_.push_back(&static_cast<job&>(ready)); },
                   [this](candidate& subject, priority_level level) {
                     raise(static_cast<job&>(subject), level);
                   }};
  scheduler scheduler_;
  fair_queue unstaged_{fair_queue::purpose::staging};
  /// The jobs that have become ready and are in neither queue yet, and those that are to be
  /// finished.
  std::vector<job*> ready_;
  std::vector<job_ptr> ended_;
  /// Vectors for `ended_` that have room.
  std::vector<std::vector<job_ptr>> spare_lists_;
  std::vector<candidate*> retired_;
  std::unordered_set<job_ptr> held_;
  std::size_t unfinished_ = 0;
  /// The batches that have been formed, and those whose jobs' memory is back in the pool.
  std::size_t formed_batches_ = 0;
  std::size_t finished_batches_ = 0;
  std::size_t staged_jobs_ = 0;
  std::size_t staged_bytes_ = 0;
  bool uploading_ = false;
  bool refusing_ = false;
  bool stopping_ = false;
  alarm_clock alarms_{[this](const job_ptr& subject) { subject ? review(subject) : hand_over(); }};
  thread_pool uploader_{1};
  thread_pool downloader_{1};
  std::array<lane, max_lanes> lanes_;
};

} // namespace compute::detail
