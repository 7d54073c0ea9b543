// The engine's life cycle, and how jobs enter and leave it. engine_flow.cpp has their way between.

#include "engine/engine.hpp"

#include "engine/mover.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

namespace compute::detail {

namespace {

failure shut_down() {
  return {errc::shut_down, "the manager has shut down"};
}

/// A dropped job keeps a small place among the uses of its buffers until its gate opens.
constexpr std::size_t most_dropped = 250'000;

bool has_gated_writer(const allocation& memory) {
  return !memory.uses.writers.empty() && memory.uses.writers.back()->is_gated();
}

bool is_behind_gate(const slot& memory) {
  return memory.resident && has_gated_writer(*memory.resident);
}

/// A CPU takes longer to start a launch, and has less to gain from a short wait.
double horizon_of(const device& info) {
  return info.type == device_type::cpu ? 4e-3 : 1e-3;
}

} // namespace

failure context_lost() {
  return {errc::device_lost, "the device's context was lost after a fault, with all its memory"};
}

engine::opened::opened(const engine& owner)
    : device{owner.device_, owner.adopted_.get(), owner.options_, owner.totals_,
             owner.lane_count_} {
  while (batches.size() < scheduler::max_batches)
    spare.push_back(&batches.emplace_back(device));
}

engine::engine(driver::physical_device device, driver::handle<_cl_context> adopted,
               settings options, std::shared_ptr<counters> totals)
    : device_{std::move(device)}, quirks_{driver::quirks_of(device_.info)},
      adopted_{std::move(adopted)}, options_{std::move(options)}, totals_{std::move(totals)},
      lane_count_{quirks_.one_waiter_per_queue ? 1 : max_lanes}, scheduler_{
                                                                     lane_count_,
                                                                     horizon_of(device_.info)} {}

double engine::seconds_now() noexcept {
  return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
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
    start_threads();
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
  describe(*next);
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
  describe(*next);
  enter(next, false, true);
}

void engine::describe(job& next) {
  using enum candidate::slicing;
  if (!next.usual.payer)
    next.usual.payer = direct_account_;
  if (!next.book)
    next.book = direct_book_;
  if (!next.size)
    next.size = extent_of(next.plan);
  const auto& size = *next.size;
  slab::assign(next, info());
  next.payer = next.usual.payer.get();
  next.priority = (next.ticket ? next.ticket->priority.load().level : std::nullopt)
                      .value_or(next.usual.priority);
  next.batching = next.usual.batching;
  next.arrival = seconds_now();
  next.width = size.width;
  next.cancellable = next.ticket != nullptr;
  next.needs_first_lane = size.is_native;
  next.slices = next.plan.is_open_ended() ? always
                : !size.can_pause         ? never
                : size.is_large           ? unless_brief
                                          : if_long;
  next.merge_key = merge_key_of(next);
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
  const auto& slots = next->plan.slots;
  const bool is_resident =
      std::any_of(slots.begin(), slots.end(), [](const slot& x) { return x.resident != nullptr; });
  if (is_resident && order_.dropped() >= most_dropped &&
      (held || std::any_of(slots.begin(), slots.end(), is_behind_gate)))
    throw failure{errc::overloaded,
                  fmt::format("{} requests have been dropped behind gates that are still shut",
                              order_.dropped())};
  ++unfinished_;
  next->self = next;
  const auto magnitude = static_cast<std::size_t>(std::ilogb(next->size->size + 1));
  next->kind = 4 * magnitude + (next->size->is_native ? 2 : 0);
  next->known = &(*next->book)[next->kind];
  next->history = &next->known->time;
  if (!is_resident && !held && next->blockers == 0) {
    ready_.push_back(next.get());
    return true;
  }
  next->mark = std::make_shared<milestone>();
  auto& mark = *next->mark;
  mark.owner = next.get();
  mark.priority = next->priority;
  mark.is_idle = next->is_idle();
  for (std::size_t i = 0; i < next->blockers; ++i)
    use_order::hold(mark, next->gated);
  next->blocked_by_gate = next->gated;
  if (held) {
    held_.insert(next);
    use_order::hold(mark, true);
  }
  order_after_conflicts(*next);
  next->gated = mark.is_gated();
  order_.enter(next->mark);
  return true;
}

void engine::unblock(const job_ptr& subject) {
  lock_type lock{mutex_};
  order_.lift(subject->mark, subject->blocked_by_gate);
  dispatch(lock, {.launches = false});
  wake_lanes(lock);
}

bool engine::waits_for_gate(const allocation& memory) {
  const std::lock_guard lock{mutex_};
  return has_gated_writer(memory);
}

void engine::drop_hold(const job_ptr& subject) {
  if (held_.erase(subject) > 0)
    order_.lift(subject->mark, true);
}

void engine::lift_hold(const job_ptr& subject) {
  const std::lock_guard lock{mutex_};
  drop_hold(subject);
}

void engine::drop(job& subject) {
  subject.at = job::phase::ended;
  if (subject.mark)
    order_.drop(subject.mark);
  ended_.push_back(std::move(subject.self));
}

void engine::cancel(const job_ptr& subject, const failure& reason) {
  lock_type lock{mutex_};
  subject->interrupted = subject->interrupted || reason.code() == errc::shut_down;
  if (subject->started || subject->at == job::phase::ended || subject->error)
    return;
  subject->fail(reason);
  if (subject->ticket)
    subject->ticket->status = ticket_status::failed;
  if (subject->at == job::phase::staging) {
    // The uploader drops it when it has finished with its memory.
    const auto on_done = std::exchange(subject->on_done, nullptr);
    lock.unlock();
    if (on_done)
      on_done(*subject);
    return;
  }
  leave_queue(*subject);
  drop(*subject);
  drop_hold(subject);
  dispatch(lock, {.launches = false});
  wake_lanes(lock);
}

void engine::review(const job_ptr& subject) {
  const auto& ticket = *subject->ticket;
  auto next = ticket.deadline();
  try {
    ticket.check();
  } catch (const failure& reason) {
    cancel(subject, reason);
    next = stop_between_slices(subject) ? time_point::max() : ticket.finish_time();
  }
  if (next != time_point::max())
    alarms_.set(next, subject);
}

bool engine::stop_between_slices(const job_ptr& subject) {
  try {
    subject->ticket->check_running();
    return false;
  } catch (const failure& reason) {
    // A job whose slice is under way looks at its ticket when that ends.
    lock_type lock{mutex_};
    if (subject->at == job::phase::scheduled) {
      subject->fail(reason);
      leave_queue(*subject);
      drop(*subject);
      dispatch(lock, {.launches = false});
      wake_lanes(lock);
    }
    return true;
  }
}

void engine::release(job& subject) const {
  if (subject.trace) {
    std::vector<traced_ptr> producers;
    for (const auto& producer : subject.producers)
      if (subject.started && producer->last_step)
        producers.push_back(producer->last_step);
    const auto error = subject.labelled_error();
    subject.trace->priority = static_cast<std::size_t>(subject.priority);
    totals_->trace->write(info(), *subject.label, *subject.trace, producers,
                          error ? error->what() : nullptr, subject.usual.record.get());
  }
  // The requester may reuse its memory as soon as it has the answer. The pool gives out last what
  // it gets first, so this order gives the next such job the same blocks.
  while (!subject.bindings.empty())
    subject.bindings.pop_back();
  subject.producers.clear();
  if (!subject.keeps_steps) {
    subject.plan.steps.clear();
    subject.plan.alike.reset();
  }
  for (auto& memory : subject.plan.slots) {
    memory.source = {};
    memory.resident = nullptr;
    if (subject.error)
      memory.result = {};
  }
}

void engine::finish(lock_type& lock) {
  std::vector<job_ptr> jobs;
  if (!spare_lists_.empty()) {
    jobs = std::move(spare_lists_.back());
    spare_lists_.pop_back();
  }
  jobs.swap(ended_);
  const auto count = jobs.size();
  std::vector<std::pair<std::shared_ptr<account>, std::size_t>> staged;
  lock.unlock();
  for (auto& subject : jobs) {
    release(*subject);
    if (subject->staged_bytes > 0)
      staged.emplace_back(subject->usual.payer, subject->staged_bytes);
    if (subject->ticket)
      subject->ticket->status = subject->error ? ticket_status::failed : ticket_status::complete;
    if (subject->on_done)
      std::exchange(subject->on_done, nullptr)(*subject);
    subject = nullptr;
  }
  jobs.clear();
  lock.lock();
  spare_lists_.push_back(std::move(jobs));
  unfinished_ -= count;
  for (const auto& [payer, bytes] : staged) {
    --staged_jobs_;
    --payer->staged;
    staged_bytes_ -= bytes;
  }
  progress_.notify_all();
}

void engine::refuse_more() {
  lock_type lock{mutex_};
  refusing_ = true;
  scheduler_.hurry();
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
  alarms_.stop();
  for (auto& next : lanes_) {
    next.wake.notify_one();
    next.thread.stop();
  }
  uploader_.stop();
  downloader_.stop();
  if (auto* state = opened_.load())
    state->device.close();
}

} // namespace compute::detail
