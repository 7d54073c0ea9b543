#pragma once

#include "engine/plan/job_plan.hpp"
#include "engine/trace.hpp"

namespace compute::detail {

struct ticket_state;

/// Where a slot's bytes are while its job runs.
struct binding {
  /// Whether the bytes travel in the batch's slab.
  bool in_slab = false;
  /// What a kernel gets for the whole slot.
  driver::memory_ref object = nullptr;
  /// What copies and fills use. In a slab, this is the slab and not the view of it.
  driver::address place{};
  std::shared_ptr<block> storage{};
  /// A buffer over the slot's source or result, if that is used in place.
  driver::memory wrapper{};
  /// Whether its pinned source and result move on the main queue, with the steps.
  bool direct = false;
};

/// Work on its way through an engine.
struct job {
  explicit job(std::shared_ptr<engine> device) : plan{std::move(device)} {}

  /// Records the first failure, for the requester and for later users of what the job writes.
  void fail(const failure& cause);

  /// Fails the job if something that it uses is the result of failed work.
  void inherit_failure();

  /// Returns `error` after the label.
  std::optional<failure> labelled_error() const {
    return error ? std::optional{error->within(*label)} : std::nullopt;
  }

  // -- set before admission -------------------------------------------------------------------

  job_plan plan;
  /// What the trace calls it, and what the errors of those who use its results name.
  std::shared_ptr<const std::string> label;
  std::shared_ptr<ticket_state> ticket;
  /// Called once, on any thread. It may take the results out of the slots only if `error` is empty.
  std::function<void(job&)> on_done;

  // -- the engine's -----------------------------------------------------------------------------

  std::optional<failure> error;
  /// Null if the job uses no resident memory.
  std::shared_ptr<milestone> mark;
  std::vector<std::shared_ptr<milestone>> producers;
  /// How many earlier jobs and gates it waits for.
  std::size_t blockers = 0;
  /// Whether it waited for a gate when admitted, itself or through earlier work.
  bool gated = false;
  bool prepared = false;
  bool started = false;
  std::vector<binding> bindings;
  std::size_t slab_bytes = 0;
  /// Whether it moves host values too large for a slab.
  bool heavy = false;
  /// What it counts against the engine's bound on staged work.
  std::size_t staged_bytes = 0;
  /// Whether its loop has rounds left, what the last read of its flag gave, and whether its actor
  /// has ended.
  bool looping = false;
  std::uint64_t flag = 0;
  bool interrupted = false;
  /// Whether a call to the driver has failed for it.
  bool driver_failed = false;
  /// Null unless the manager writes a trace.
  std::unique_ptr<job_trace> trace;
};

using job_ptr = std::shared_ptr<job>;

/// Puts `next` behind the earlier jobs that it conflicts with.
void order_after_conflicts(const job_ptr& next);

/// Notes that the place of `done` in the queue is fixed, and appends what waited only for that.
void pass(job& done, std::deque<job_ptr>& ready);

} // namespace compute::detail
