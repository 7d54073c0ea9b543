// How ready jobs get to the scheduler, into batches, and out of them again.

#include "engine/engine.hpp"
#include "language/routine/routine.hpp"

#include <bit>

namespace compute::detail {

namespace {

/// Fails a job that should not start or go on.
void check(job& subject, bool shutting_down) {
  try {
    if (subject.ticket && subject.started)
      subject.ticket->check_running();
    else if (subject.ticket)
      subject.ticket->check();
  } catch (const failure& reason) {
    subject.fail(reason);
  }
  if (subject.started && subject.plan.is_open_ended() && (shutting_down || subject.interrupted))
    subject.fail({errc::shut_down, "the loop was ended with its actor or manager"});
  subject.inherit_failure();
}

void mark_started(job& subject) {
  subject.started = true;
  if (subject.ticket)
    subject.ticket->mark_running();
}

/// Tells whether a job may turn out to need a second run, before which its inputs must not change.
bool may_repeat(const job& subject) {
  const auto& slots = subject.plan.slots;
  return subject.merge_key != 0 &&
         std::any_of(slots.begin(), slots.end(), [](const slot& x) { return bool{x.check}; });
}

/// Moves a job on from the jump at which its slice has ended.
void take_jump(job& subject) {
  auto& at = subject.current.to;
  const auto* const jump = std::get_if<jump_step>(&subject.plan.steps[at.step]);
  const bool is_set = !jump->flag || subject.flag != 0;
  if (jump->is_first)
    subject.turns = 0;
  if (is_set && jump->most_turns && subject.turns++ == *jump->most_turns)
    subject.fail(lang::too_many_steps(*jump->most_turns));
  at.step += static_cast<std::size_t>(is_set ? jump->if_set : jump->if_clear);
  at.has_jumped = true;
}

void note_start(const job& subject) {
  const std::chrono::duration<double> waited{subject.waited};
  if (const auto& record = subject.usual.record)
    record->note_start(std::chrono::round<std::chrono::nanoseconds>(waited), subject.batch_size,
                       subject.leads_batch);
  if (subject.trace) {
    subject.trace->waited = waited;
    subject.trace->batch_size = subject.batch_size;
  }
}

} // namespace

void engine::flush() {
  lock_type lock{mutex_};
  dispatch(lock, {});
  wake_lanes(lock);
}

void engine::hand_over() {
  lock_type lock{mutex_};
  dispatch(lock, {.launches = false});
  wake_lanes(lock);
}

void engine::dispatch(lock_type& lock, caller who) {
  for (;;) {
    if (auto* const next = form_batch()) {
      if (who.lane == next->lane || (who.launches && !next->may_block()))
        enqueue(lock, *next, who.lane == next->lane);
      else
        lanes_[next->lane].formed = next;
    } else if (!ended_.empty()) {
      // The lanes need not wait for this.
      if (!who.launches || who.lane) {
        wake_lanes(lock);
        lock.lock();
      }
      finish(lock);
    } else {
      break;
    }
  }
  stage_next();
  if (const auto when = scheduler_.next_review(); when && scheduler_.has_waiting())
    alarms_.tick_by(
        time_point{std::chrono::ceil<time_point::duration>(std::chrono::duration<double>{*when})});
}

void engine::route(job& ready) {
  if (ready.is_idle()) {
    check(ready, refusing_);
    if (!ready.error)
      mark_started(ready);
    drop(ready);
  } else if (opened_ == nullptr || (ready.heavy && !prepare_at_once(ready))) {
    ready.at = job::phase::unstaged;
    unstaged_.add(ready, ready.heavy);
  } else {
    ready.at = job::phase::scheduled;
    scheduler_.add(ready);
  }
}

void engine::leave_queue(job& subject) noexcept {
  if (subject.at == job::phase::scheduled)
    scheduler_.remove(subject);
  else if (subject.at == job::phase::unstaged)
    unstaged_.remove(subject);
  else if (subject.at == job::phase::blocked &&
           (!subject.mark || subject.mark->reached == milestone::stage::ready))
    std::erase(ready_, &subject);
}

void engine::raise(job& subject, priority_level level) {
  const bool is_queued = subject.at == job::phase::scheduled || subject.at == job::phase::unstaged;
  if (is_queued)
    leave_queue(subject);
  subject.priority = level;
  if (subject.at == job::phase::scheduled)
    scheduler_.add(subject);
  else if (is_queued)
    unstaged_.add(subject, subject.heavy);
}

bool engine::can_start(job& subject, bool is_first) {
  check(subject, refusing_);
  // A merged launch has scratch memory of its own. The batch finds some for a job that stays alone.
  const bool may_wait = subject.merge_key != 0 && subject.plan.alike->takes_scratch &&
                        !scheduler_.would_slice(subject);
  if (!subject.error &&
      (subject.prepared || (may_wait && !is_first) || prepare_at_once(subject) || may_wait))
    return true;
  scheduler_.remove(subject);
  if (subject.error) {
    drop(subject);
  } else {
    subject.at = job::phase::unstaged;
    unstaged_.add(subject, false);
  }
  return false;
}

void engine::start(job& subject, std::size_t index) {
  auto& current = subject.current;
  if (subject.is_sliced()) {
    // The first slice is short, in case this job is slower than the earlier ones.
    const auto seconds = scheduler_.horizon() / (subject.started ? 1 : 4);
    current = subject.known->steps.next_slice(subject.plan, current.to, seconds);
  } else {
    current = {.to = end_of(subject.plan)};
  }
  subject.goes_on = current.flag || current.to.step < subject.plan.steps.size();
  subject.at = job::phase::running;
  if (subject.trace)
    ++subject.trace->slices;
  mark_started(subject);
  if (subject.mark && !subject.goes_on && !may_repeat(subject))
    order_.queue(*subject.mark, index);
}

batch* engine::form_batch() {
  batch* next = nullptr;
  std::optional<double> now;
  for (auto room = slab::capacity;;) {
    // NOLINTNEXTLINE(modernize-loop-convert): routing a job can add others
    for (std::size_t i = 0; i < ready_.size(); ++i)
      route(*ready_[i]);
    ready_.clear();
    if (!scheduler_.has_waiting())
      break;
    if (!now)
      now = seconds_now();
    auto* const offered = static_cast<job*>(scheduler_.offer(*now));
    if (offered == nullptr || offered->slab_bytes > room)
      break;
    if (!can_start(*offered, next == nullptr))
      continue;
    if (next == nullptr) {
      auto& spare = opened_.load()->spare;
      next = spare.back();
      spare.pop_back();
    }
    room -= offered->slab_bytes;
    if (!offered->started)
      offered->waited = *now - offered->arrival;
    next->lane = scheduler_.accept(*offered);
    next->jobs.push_back(offered);
    start(*offered, next->lane);
  }
  if (next == nullptr)
    return nullptr;
  // Only a batch that has the device to itself shows which way is quicker.
  next->route = scheduler_.batches() == 0 && next->can_be_direct()
                    ? &next->jobs.front()->known->routes[std::bit_width(next->jobs.size())]
                    : nullptr;
  next->is_direct = next->route != nullptr && next->route->is_direct();
  next->formed_at = *now;
  scheduler_.close(*now);
  next->number = formed_batches_++;
  return next;
}

bool engine::continue_after(job& subject, double seconds) {
  auto& [from, to, flag, ends_at_jump] = subject.current;
  if (from == cursor{} && !subject.must_repeat)
    note_start(subject);
  if (subject.is_sliced() && !subject.error)
    subject.known->steps.learn(subject.plan, subject.current, seconds);
  if (const auto& loop = subject.plan.loop) {
    *loop->done = to.round;
    if (flag && !ends_at_jump && subject.flag != 0)
      to.step = loop->end;
  }
  if (ends_at_jump && !subject.error)
    take_jump(subject);
  if (subject.goes_on && !subject.error)
    check(subject, refusing_);
  if (subject.error || !(subject.goes_on || subject.must_repeat))
    return false;
  if (std::exchange(subject.must_repeat, false)) {
    subject.slices = candidate::slicing::never;
    subject.merge_key = 0;
    subject.batch_size = 1;
    subject.leads_batch = true;
  }
  return true;
}

void engine::conclude(batch& done, double now) {
  retired_.assign(done.jobs.begin(), done.jobs.end());
  for (auto* const subject : done.jobs)
    subject->is_atypical = subject->is_atypical || subject->error;
  const auto seconds = scheduler_.end(done.lane, retired_, now);
  if (done.route != nullptr && !done.jobs.front()->is_atypical)
    done.route->note(done.is_direct, seconds / static_cast<double>(done.jobs.size()));
  for (auto* const subject : done.jobs) {
    if (continue_after(*subject, seconds)) {
      subject->at = job::phase::scheduled;
      scheduler_.add(*subject, true);
      continue;
    }
    if (subject->mark)
      order_.end(subject->mark);
    if (subject->heavy && !subject->error) {
      downloader_.try_post([this, subject] { collect(*subject); });
    } else {
      subject->at = job::phase::ended;
      ended_.push_back(std::move(subject->self));
    }
  }
  done.jobs.clear();
  opened_.load()->spare.push_back(&done);
}

} // namespace compute::detail
