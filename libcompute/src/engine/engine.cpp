// The engine's life cycle, and how jobs enter and leave it. engine_flow.cpp has the rest.

#include "engine/engine.hpp"

#include "engine/mover.hpp"

#include <utility>

namespace compute::detail {

namespace {

failure shut_down() {
  return {errc::shut_down, "the manager has shut down"};
}

} // namespace

failure context_lost() {
  return {errc::device_lost, "the device's context was lost after a fault, with all its memory"};
}

engine::opened::opened(const engine& owner)
    : device{owner.device_, owner.adopted_.get(), owner.options_, owner.totals_} {}

engine::engine(driver::physical_device device, driver::handle<_cl_context> adopted,
               settings options, std::shared_ptr<counters> totals)
    : device_{std::move(device)}, quirks_{driver::quirks_of(device_.info)},
      adopted_{std::move(adopted)}, options_{std::move(options)}, totals_{std::move(totals)} {
  thread_.post([this] { serve(); });
}

device_context& engine::open() {
  if (opened_ == nullptr) {
    const std::lock_guard lock{open_mutex_};
    try {
      if (!opened_storage_)
        opened_storage_ = std::make_unique<opened>(*this);
    } catch (const failure& cause) {
      if (!follows_loss_)
        throw;
      throw failure{errc::device_lost, cause.what()}.within(
          "the device's context was lost after a fault, and the driver gives this process no new "
          "one");
    }
    opened_ = opened_storage_.get();
  }
  return opened_.load()->device;
}

bool engine::lost() const noexcept {
  const auto* const state = opened_.load();
  return state != nullptr && state->device.lost();
}

std::shared_ptr<engine> engine::successor_if_lost() const {
  if (!lost() || adopted_)
    return nullptr;
  auto next = std::make_shared<engine>(device_, nullptr, options_, totals_);
  next->follows_loss_ = true;
  return next;
}

void engine::admit(const job_ptr& next) {
  const auto& ticket = next->ticket;
  if (ticket)
    ticket->check();
  const bool held = ticket && ticket->gate && ticket->gate->check_shut();
  slab::assign(*next, info());
  next->looping = next->plan.loop.has_value();
  if (!enter(next, held, false)) {
    mover moves;
    for (auto& memory : next->plan.slots)
      if (memory.resident)
        memory.resident = moves.bring(memory.resident, memory.use, {next->plan.owner});
    enter(next, held, true);
  }
  if (ticket)
    ticket->attach(next);
  if (held)
    ticket->gate->enlist(next);
}

void engine::admit_in_place(const job_ptr& next) {
  slab::assign(*next, info());
  enter(next, false, true);
}

bool engine::enter(const job_ptr& next, bool held, bool in_place) {
  const auto may_be_away = [this](const slot& memory) {
    return memory.resident && (memory.resident->travelled || memory.resident->owner.get() != this);
  };
  const std::lock_guard lock{mutex_};
  if (refusing_)
    throw shut_down();
  if (lost())
    throw context_lost();
  if (totals_->trace)
    next->trace = std::make_unique<job_trace>();
  // A move begins with a job here, so under this lock it is either seen or comes later.
  if (!in_place && std::any_of(next->plan.slots.begin(), next->plan.slots.end(), may_be_away))
    return false;
  ++unfinished_;
  if (held) {
    held_.insert(next);
    next->gated = true;
    next->blockers = 1;
  }
  order_after_conflicts(next);
  if (next->blockers == 0)
    ready_.push_back(next);
  return true;
}

void engine::unblock(const job_ptr& subject) {
  lock_type lock{mutex_};
  if (--subject->blockers == 0)
    ready_.push_back(subject);
  wake_if_needed(lock);
}

bool engine::waits_for_gate(const allocation& memory) {
  const std::lock_guard lock{mutex_};
  return memory.last_writer && memory.last_writer->gated && !memory.last_writer->passed;
}

void engine::drop_hold(const job_ptr& subject) {
  if (held_.erase(subject) > 0 && --subject->blockers == 0)
    ready_.push_back(subject);
}

void engine::lift_hold(const job_ptr& subject) {
  lock_type lock{mutex_};
  drop_hold(subject);
  launch(lock, false);
  wake_if_needed(lock);
}

void engine::cancel(const job_ptr& subject, const failure& reason) {
  lock_type lock{mutex_};
  subject->interrupted = subject->interrupted || reason.code() == errc::shut_down;
  if (subject->started || subject->error)
    return;
  // The job keeps its place among the others, so that their order holds, but it does nothing.
  subject->fail(reason);
  if (subject->ticket)
    subject->ticket->status = ticket_status::failed;
  const auto on_done = std::exchange(subject->on_done, nullptr);
  drop_hold(subject);
  wake_if_needed(lock);
  if (on_done)
    on_done(*subject);
}

void engine::review(const job_ptr& subject) {
  try {
    subject->ticket->check();
    if (const auto when = subject->ticket->deadline(); when != time_point::max())
      alarms_.set(when, subject);
  } catch (const failure& reason) {
    cancel(subject, reason);
  }
}

void engine::write_trace(const job& subject) const {
  std::vector<traced_ptr> producers;
  for (const auto& producer : subject.producers)
    if (subject.started && producer->last_step)
      producers.push_back(producer->last_step);
  const auto error = subject.labelled_error();
  totals_->trace->write(info(), *subject.label, *subject.trace, producers,
                        error ? error->what() : nullptr);
}

void engine::finish(lock_type& lock, std::span<const job_ptr> jobs) {
  if (jobs.empty())
    return;
  lock.unlock();
  for (const auto& subject : jobs) {
    if (subject->trace)
      write_trace(*subject);
    // The requester may reuse its memory as soon as it has the answer. The pool gives out last
    // what it gets first, so this order gives the next such job the same blocks.
    while (!subject->bindings.empty())
      subject->bindings.pop_back();
    subject->producers.clear();
    subject->plan.steps.clear();
    for (auto& memory : subject->plan.slots) {
      memory.source = {};
      memory.resident = nullptr;
    }
    if (subject->ticket && (subject->error || !subject->ticket->outlasts_job))
      subject->ticket->status = subject->error ? ticket_status::failed : ticket_status::complete;
    if (subject->on_done)
      std::exchange(subject->on_done, nullptr)(*subject);
  }
  lock.lock();
  unfinished_ -= jobs.size();
  for (const auto& subject : jobs) {
    staged_jobs_ -= subject->staged_bytes > 0 ? 1U : 0U;
    staged_bytes_ -= subject->staged_bytes;
  }
  progress_.notify_all();
}

void engine::refuse_more() {
  lock_type lock{mutex_};
  refusing_ = true;
  const auto held = held_;
  lock.unlock();
  for (const auto& subject : held)
    cancel(subject, shut_down());
}

void engine::close() {
  refuse_more();
  flush();
  lock_type lock{mutex_};
  progress_.wait(lock, [this] { return unfinished_ == 0; });
  stopping_ = true;
  lock.unlock();
  wake_.notify_one();
  alarms_.stop();
  for (auto* threads : {&thread_, &uploader_, &downloader_})
    threads->stop();
  if (auto* state = opened_.load())
    state->device.close();
}

} // namespace compute::detail
