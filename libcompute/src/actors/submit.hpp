#pragma once

#include "actors/planner.hpp"
#include "actors/task_queue.hpp"
#include "engine/job.hpp"
#include "engine/load_gauge.hpp"
#include "engine/terms.hpp"

/// The one way into a device. Actors, groups, servers and the operations on buffers all take it.

namespace compute::detail {

struct actor_options;

/// News of one request. It is answered once and ends once, together or in either order.
struct report {
  bool answers = false;
  bool ends = false;
  /// It waits for a gate, so it should hold up no other.
  bool gated = false;
  /// It failed with its node and changed nothing, so another may run it.
  bool repeatable = false;
  /// Its error is a refusal, which does not wait for the sender's earlier answers.
  bool refused = false;
  std::vector<operand> outputs{};
  /// Whoever answers puts the actor's label before it.
  std::optional<failure> error{};
};

inline report failed_with(const failure& cause) {
  return {.answers = true, .ends = true, .error = cause};
}

struct request_job;

/// The jobs that one actor has had answered. Its later requests use their plans and their memory
/// again.
class spare_jobs {
public:
  /// Takes a job whose last report has been taken, and that report's `outputs` for their room.
  void keep(std::shared_ptr<job> ended, std::vector<operand> outputs);

  /// Returns a job that nobody else holds, or null.
  std::shared_ptr<request_job> take();

  void clear() noexcept { *this = {}; }

private:
  std::vector<std::shared_ptr<request_job>> jobs_;
  /// The slots and steps of all of them.
  std::size_t weight_ = 0;
};

/// For a submitter that holds the job and calls `take_report` on its own thread, which leaves the
/// engine's threads free to launch.
struct end_notice {
  std::shared_ptr<task_queue> queue{};
  /// Is posted there when the job has ended, unless it was answered on admission.
  std::function<void()> action{};
  spare_jobs* spare = nullptr;
};

/// A request on its way to a device, here or on another node.
struct submission {
  request_values values;
  /// Is called on any thread, perhaps at once.
  std::function<void(report)> tell{};
  /// Where the first output should go, if it has this size.
  host_memory into{};
  /// Counts the bytes of its transient and of its new resident memory against a limit, or throws.
  std::function<void(std::size_t, std::size_t)> reserve{};
  /// Counts it and its transient memory until its last report.
  std::shared_ptr<load_gauge> load{};
  /// Replaces `tell` if it has a queue.
  end_notice on_end{};
  /// How it is scheduled. If null, as the device's operations on buffers are.
  const terms* on = nullptr;
};

/// Returns the terms that an actor was spawned with, and a new account. Throws for wrong options.
terms terms_for(const actor_options& options, std::shared_ptr<actor_record> record);

/// A request that has its place among the uses of its buffers.
struct admission {
  std::shared_ptr<job> subject{};
  /// Whether it is gated, and its answer if that needs nothing from the device. `tell` does not get
  /// this.
  report known{};
};

/// Plans a request, checks its limits and its ticket, and admits it to the planner's device. If it
/// throws, there will be no report. Nothing need start before the device is flushed.
admission submit(const planner& behavior, submission&& next);

/// Returns the last report of a submitted job that has ended.
report take_report(job& ended);

/// Fails a job unless it has started.
void abandon(const std::weak_ptr<job>& submitted, const failure& reason);

/// Flushes a device for one submitter, and polls for the end while that pays: each miss in a row
/// doubles the pause before the next try.
class flusher {
public:
  void flush(engine& device, bool is_awaited);

private:
  unsigned misses_ = 0;
  unsigned pause_ = 0;
};

} // namespace compute::detail
