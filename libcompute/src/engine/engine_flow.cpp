// How ready jobs get through the device.

#include "engine/engine.hpp"

namespace compute::detail {

namespace {

/// Staged jobs are bounded. This many keep the upload, the kernel and the download busy.
constexpr std::size_t always_staged = 3;

/// More are staged only while all together are this small.
constexpr std::size_t small_staged_bytes = std::size_t{32} << 20;

/// A larger batch takes long enough to pay for a thread switch.
constexpr std::size_t max_polled_jobs = 4;

void apply_ticket(job& subject) {
  try {
    if (subject.ticket && !subject.started)
      subject.ticket->check();
  } catch (const failure& reason) {
    subject.fail(reason);
  }
}

void end_chunk(job& subject, bool shutting_down) {
  const auto& loop = *subject.plan.loop;
  if (subject.flag != 0 || *loop.done == loop.limit)
    subject.looping = false;
  else if (shutting_down || subject.interrupted)
    subject.fail({errc::shut_down, "the loop was ended with its actor or manager"});
}

} // namespace

bool engine::can_launch() const noexcept {
  return !launching_ && !ready_.empty() && in_flight() < window;
}

void engine::wake_if_needed(lock_type& lock) {
  const bool needed = can_launch() || (in_flight() > 0 && !retiring_);
  lock.unlock();
  if (needed)
    wake_.notify_one();
}

void engine::serve() {
  lock_type lock{mutex_};
  while (!stopping_) {
    if (can_launch()) {
      launch(lock, true);
    } else if (in_flight() > 0 && !retiring_) {
      retiring_ = true;
      retire(lock);
    } else {
      wake_.wait(lock);
    }
  }
}

void engine::flush() {
  lock_type lock{mutex_};
  launch(lock, false);
  wake_if_needed(lock);
}

void engine::hand_over() {
  lock_type lock{mutex_};
  wake_if_needed(lock);
}

bool engine::flush_and_poll() {
  lock_type lock{mutex_};
  const auto first = retired_;
  const bool was_idle = in_flight() == 0;
  launch(lock, false);
  bool in_time = true;
  if (was_idle && retired_ == first && in_flight() == 1 && !retiring_ && ready_.empty() &&
      options_.poll_time.count() > 0) {
    auto& lone = batch_at(first);
    if (lone.jobs.size() <= max_polled_jobs) {
      retiring_ = true;
      lock.unlock();
      const auto limit = std::chrono::steady_clock::now() + options_.poll_time;
      bool ended = false;
      while (!(ended = lone.has_ended()) && in_time) {
        // A device on the host's cores needs this one.
        if (info().type == device_type::cpu)
          std::this_thread::yield();
        in_time = std::chrono::steady_clock::now() < limit;
      }
      lock.lock();
      if (ended)
        retire(lock);
      else
        retiring_ = false;
    }
  }
  wake_if_needed(lock);
  return in_time;
}

void engine::select(std::vector<job_ptr>* chosen, std::vector<job_ptr>& dropped,
                    bool blocking_allowed) {
  auto* const state = opened_.load();
  auto room = slab::capacity;
  while (!ready_.empty()) {
    auto& next = *ready_.front();
    apply_ticket(next);
    next.inherit_failure();
    if (next.error) {
      pass(next, ready_);
      dropped.push_back(std::move(ready_.front()));
    } else if (!next.prepared &&
               !(next.prepared =
                     state != nullptr && state->staging.try_prepare(next, unfinished_ == 1))) {
      uploader_.post([this, subject = std::move(ready_.front())] { prepare(subject); });
    } else if (chosen == nullptr || chosen->size() == batch::max_jobs || next.slab_bytes > room ||
               (!blocking_allowed && may_block(next))) {
      return;
    } else {
      next.started = true;
      if (next.ticket)
        next.ticket->status = ticket_status::running;
      room -= next.slab_bytes;
      if (!next.looping)
        pass(next, ready_);
      chosen->push_back(std::move(ready_.front()));
    }
    ready_.pop_front();
  }
}

void engine::launch(lock_type& lock, bool blocking_allowed) {
  if (launching_ || ready_.empty())
    return;
  if (in_flight() == 0)
    first_batch_ = launched_;
  auto* const next = opened_ != nullptr && in_flight() < window ? &batch_at(launched_) : nullptr;
  std::vector<job_ptr> dropped;
  select(next != nullptr ? &next->jobs : nullptr, dropped, blocking_allowed);
  if (next != nullptr && !next->jobs.empty()) {
    launching_ = true;
    lock.unlock();
    next->enqueue();
    lock.lock();
    launching_ = false;
    ++launched_;
  }
  finish(lock, dropped);
}

void engine::retire(lock_type& lock) {
  auto& oldest = batch_at(retired_);
  lock.unlock();
  auto jobs = oldest.retire();
  std::erase_if(jobs, [this](const job_ptr& subject) {
    const bool downloads = subject->heavy && !subject->looping;
    if (downloads)
      downloader_.post([this, subject] { collect(subject); });
    return downloads;
  });
  lock.lock();
  std::erase_if(jobs, [this](const job_ptr& subject) {
    if (!subject->looping)
      return false;
    end_chunk(*subject, refusing_);
    ready_.push_back(subject);
    return true;
  });
  ++retired_;
  retiring_ = false;
  finish(lock, jobs);
  ++finished_batches_;
  progress_.notify_all();
}

void engine::prepare(const job_ptr& subject) {
  const auto bytes = subject->plan.transient_bytes() + 1;
  lock_type lock{mutex_};
  progress_.wait(lock, [&] {
    const auto total = staged_bytes_ + bytes;
    return staged_jobs_ == 0 || (total <= info().global_memory / 2 &&
                                 (staged_jobs_ < always_staged || total <= small_staged_bytes));
  });
  for (bool retried = false; !subject->error; retried = true) {
    lock.unlock();
    try {
      open();
      opened_.load()->staging.prepare(*subject);
      lock.lock();
      break;
    } catch (...) {
      const auto cause = current_failure();
      if (auto* const state = opened_.load();
          state != nullptr && cause.code() == errc::driver_error)
        state->device.probe();
      lock.lock();
      if (retried || cause.code() != errc::out_of_memory)
        subject->fail(cause);
      else // The work in flight may be holding the memory.
        progress_.wait(lock, [this, last = launched_] {
          return staged_jobs_ == 0 && finished_batches_ >= last;
        });
    }
  }
  subject->prepared = true;
  subject->staged_bytes = bytes;
  staged_bytes_ += bytes;
  ++staged_jobs_;
  ready_.push_back(subject);
  launch(lock, false);
  wake_if_needed(lock);
}

void engine::collect(const job_ptr& subject) {
  try {
    if (!subject->error)
      opened_.load()->staging.collect(*subject);
  } catch (...) {
    subject->mark = nullptr; // What the job wrote on the device is good.
    subject->fail(current_failure());
  }
  lock_type lock{mutex_};
  finish(lock, {&subject, 1});
}

} // namespace compute::detail
