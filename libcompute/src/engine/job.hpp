#pragma once

#include "driver/loop_watch.hpp"
#include "engine/plan/extent.hpp"
#include "engine/plan/slices.hpp"
#include "engine/queue/route_choice.hpp"
#include "engine/schedule/use_order.hpp"
#include "engine/terms.hpp"
#include "engine/trace.hpp"

namespace compute::detail {

struct job;
struct ticket_state;

/// What an engine has measured of one planner's jobs of about one size.
struct experience {
  pace time;
  step_costs steps;
  /// By the binary logarithm of the requests in the launch.
  std::map<std::size_t, route_choice> routes;
};

/// All that for one planner. Its engine's lock guards it.
using experience_book = std::map<std::size_t, experience>;

/// Where a slot's bytes are while its job runs.
struct binding {
  /// Whether the bytes travel in the batch's slab.
  bool in_slab = false;
  /// Whether its source and result move on the job's lane, with the steps.
  bool on_lane = false;
  /// What a kernel gets for the whole slot.
  driver::memory_ref object = nullptr;
  /// What copies and fills use. In a slab, this is the slab and not the view of it.
  driver::address place{};
  std::shared_ptr<block> storage{};
  /// A buffer over the slot's source or result, if that is used in place.
  driver::memory wrapper{};
};

/// What an engine knows of a job from its admission to its end.
struct job_state {
  /// What its kernels report to, on a driver that cuts loops short.
  std::shared_ptr<const driver::loop_witness> witness{};

  enum class phase : std::uint8_t {
    blocked,   ///< It waits for earlier work or a gate.
    unstaged,  ///< It waits for memory, or for its turn to upload.
    staging,   ///< The uploader has it.
    scheduled, ///< It waits for a lane.
    running,   ///< It is in a batch, or its results are on their way.
    ended,
  };

  phase at = phase::blocked;
  /// Keeps it alive until its end.
  std::shared_ptr<job> self{};
  std::optional<failure> error{};
  /// Whether its `blockers` wait for a gate.
  bool blocked_by_gate = false;
  bool prepared = false;
  bool started = false;
  std::size_t slab_bytes = 0;
  /// Whether it moves host values too large for a slab.
  bool heavy = false;
  /// Whether it moves values on its lane that are not pinned, for which a driver may block.
  bool moves_pageable = false;
  /// What it counts against the engine's bound on staged work.
  std::size_t staged_bytes = 0;
  /// Its page in the book. The next one is for runs whose time includes large transfers.
  std::size_t kind = 0;
  experience* known = nullptr;
  /// The seconds from its admission to its start.
  double waited = 0;
  /// The steps that its batch runs, what the last read of its loop's flag gave, and whether its
  /// actor has ended.
  job_slice current{};
  std::uint64_t flag = 0;
  bool interrupted = false;
  /// The turns that its jumps have counted.
  std::uint64_t turns = 0;
  /// Whether a call to the driver has failed for it.
  bool driver_failed = false;
  /// The requests in its launch, whether it is their first, and whether it must run again alone.
  std::size_t batch_size = 1;
  bool leads_batch = true;
  bool must_repeat = false;
  /// Null unless the manager writes a trace.
  std::unique_ptr<job_trace> trace{};
};

/// Work on its way through an engine.
struct job : candidate, job_state {
  explicit job(std::shared_ptr<engine> device) : plan{std::move(device)} {}

  /// Records the first failure, for the requester and for later users of what the job writes.
  void fail(const failure& cause);

  /// Fails the job if something that it uses is the result of failed work.
  void inherit_failure();

  /// Returns `error` after the label.
  std::optional<failure> labelled_error() const {
    return error ? std::optional{error->within(*label)} : std::nullopt;
  }

  /// Makes a job that has ended ready for another admission, with the plan that it has.
  void rewind();

  /// Tells whether it gives the driver nothing to do, and only waits for earlier work.
  bool is_idle() const noexcept {
    return plan.steps.empty() && slab_bytes == 0 && !heavy && !moves_pageable;
  }

  bool is_sliced() const noexcept { return slices == slicing::always; }

  // -- set before admission -------------------------------------------------------------------

  job_plan plan;
  /// What the trace calls it, and what the errors of those who use its results name.
  std::shared_ptr<const std::string> label;
  std::shared_ptr<ticket_state> ticket;
  /// Called once, on any thread. It may take the results out of the slots only if `error` is empty.
  std::function<void(job&)> on_done;
  /// If set, it is called shortly before a long job should end, to have its actor poll for that.
  void (*on_ending)(job&) = nullptr;
  /// If their account is null, it is scheduled as the operations on buffers are.
  terms usual{nullptr};
  std::shared_ptr<experience_book> book;
  /// The holds that `engine::unblock` takes away.
  std::size_t blockers = 0;
  /// Whether those wait for a gate. After admission, whether the job then waited for one at all.
  bool gated = false;
  /// Whether its steps should outlast its end, as they will be used again.
  bool keeps_steps = false;
  /// It is found at admission, unless it is known from an earlier one.
  std::optional<extent> size;

  // -- the engine's -----------------------------------------------------------------------------

  std::vector<milestone_ptr> producers;
  std::vector<binding> bindings;
};

using job_ptr = std::shared_ptr<job>;

/// Puts `next` behind the earlier jobs that it conflicts with. It must have a milestone.
void order_after_conflicts(job& next);

} // namespace compute::detail
