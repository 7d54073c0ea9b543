// How jobs get their memory, and how their large values move.

#include "engine/engine.hpp"

namespace compute::detail {

namespace {

/// Staged jobs are bounded. This many keep the upload, the kernel and the download busy.
constexpr std::size_t always_staged = 3;

/// More are staged only while all together are this small, or for an account that has none.
constexpr std::size_t small_staged_bytes = std::size_t{32} << 20;

/// What an account is taken to pay for its turn at the uploader, besides the time on the device.
constexpr double seconds_per_byte = 1e-10;
constexpr double seconds_per_turn = 1e-5;

std::size_t bytes_to_stage(const job& subject) {
  return subject.plan.transient_bytes() + 1;
}

/// Fixes whether a job runs in slices, which decides where its small values travel.
void fix_slicing(job& subject, const scheduler& rules) {
  subject.slices =
      rules.would_slice(subject) ? candidate::slicing::always : candidate::slicing::never;
  if (subject.is_sliced()) {
    slab::withdraw(subject);
    subject.merge_key = 0;
  }
}

} // namespace

void engine::count_as_staged(job& subject) noexcept {
  subject.staged_bytes = bytes_to_stage(subject);
  staged_bytes_ += subject.staged_bytes;
  ++staged_jobs_;
  ++subject.payer->staged;
}

bool engine::prepare_at_once(job& subject) {
  fix_slicing(subject, scheduler_);
  const bool was_heavy = subject.heavy;
  subject.prepared = opened_.load()->staging.try_prepare(subject, unfinished_ == 1);
  if (subject.prepared && was_heavy) {
    subject.known = &(*subject.book)[subject.kind + 1];
    subject.history = &subject.known->time;
  }
  // It keeps its memory between its slices, so whoever lacks some should wait for it.
  if (subject.prepared && subject.is_sliced() && !subject.plan.is_open_ended())
    count_as_staged(subject);
  return subject.prepared;
}

void engine::stage_next() {
  if (uploading_ || unstaged_.empty())
    return;
  // Only an account with nothing staged may pass the one whose turn it is, and only if that one
  // does not wait for memory.
  bool is_first = true;
  bool lacks_memory = false;
  const auto has_room = [&](candidate& next) {
    const auto total = staged_bytes_ + bytes_to_stage(static_cast<job&>(next));
    lacks_memory = staged_jobs_ > 0 && total > info().global_memory / 2;
    return lacks_memory || next.payer->staged == 0 ||
           (std::exchange(is_first, false) &&
            (staged_jobs_ < always_staged || total <= small_staged_bytes));
  };
  auto* const next = static_cast<job*>(unstaged_.find(std::cref(has_room)));
  if (next == nullptr || lacks_memory)
    return;
  const auto bytes = bytes_to_stage(*next);
  unstaged_.take(*next, seconds_per_turn + seconds_per_byte * static_cast<double>(bytes) +
                            next->history->seconds().value_or(0));
  fix_slicing(*next, scheduler_);
  next->at = job::phase::staging;
  uploading_ = true;
  uploader_.try_post([this, next] { prepare(*next); });
}

bool engine::has_finished_before(std::size_t number) const noexcept {
  const auto* const state = opened_.load();
  // Lanes finish in any order, so later batches may have made up the count.
  return finished_batches_ >= number &&
         (state == nullptr ||
          std::none_of(state->batches.begin(), state->batches.end(),
                       [&](const batch& x) { return !x.jobs.empty() && x.number < number; }));
}

void engine::prepare(job& subject) {
  lock_type lock{mutex_};
  subject.inherit_failure();
  for (bool retried = false; !subject.error; retried = true) {
    lock.unlock();
    try {
      open();
      opened_.load()->staging.prepare(subject);
      lock.lock();
      break;
    } catch (...) {
      const auto cause = current_failure();
      // A lost context may answer an allocation as if it lacked memory.
      if (auto* const state = opened_.load();
          state != nullptr && (cause.code() == errc::driver_error || retried))
        state->device.probe(std::nullopt);
      lock.lock();
      if (retried || cause.code() != errc::out_of_memory)
        subject.fail(cause);
      else // The work that has started may be holding the memory.
        progress_.wait(lock, [this, last = formed_batches_] {
          return staged_jobs_ == 0 && has_finished_before(last);
        });
    }
  }
  uploading_ = false;
  if (subject.error) {
    drop(subject);
  } else {
    subject.prepared = true;
    count_as_staged(subject);
    subject.at = job::phase::scheduled;
    scheduler_.add(subject);
  }
  dispatch(lock, {});
  wake_lanes(lock);
}

void engine::collect(job& subject) {
  std::optional<failure> error;
  try {
    opened_.load()->staging.collect(subject);
  } catch (...) {
    error = current_failure();
  }
  lock_type lock{mutex_};
  subject.error = std::move(error); // What the job wrote on the device is good in any case.
  subject.at = job::phase::ended;
  ended_.push_back(std::move(subject.self));
  finish(lock);
  stage_next();
}

} // namespace compute::detail
