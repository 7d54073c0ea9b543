#include "engine/ticket_state.hpp"

#include "engine/engine.hpp"

#include <utility>

namespace compute::detail {

namespace {

bool has_come(time_point when) {
  return when != time_point::max() && std::chrono::steady_clock::now() >= when;
}

void resolve(const job_ptr& waiter, const std::optional<failure>& refusal) {
  if (refusal)
    waiter->plan.owner->cancel(waiter, *refusal);
  else
    waiter->plan.owner->lift_hold(waiter);
}

} // namespace

void gate_state::settle(const std::optional<failure>& refusal) {
  std::vector<job_ptr> waiters;
  {
    const std::lock_guard lock{mutex_};
    if (std::exchange(settled_, true))
      return;
    refusal_ = refusal;
    for (const auto& waiter : std::exchange(waiters_, {}))
      if (auto alive = waiter.lock())
        waiters.push_back(std::move(alive));
  }
  for (const auto& waiter : waiters)
    resolve(waiter, refusal);
  // They start together, so that they can share launches.
  for (const auto& waiter : waiters)
    waiter->plan.owner->flush();
  for (const auto& listener : std::exchange(listeners_, {}))
    listener();
}

void gate_state::listen(std::function<void()> listener) {
  std::unique_lock lock{mutex_};
  if (!settled_) {
    listeners_.push_back(std::move(listener));
    return;
  }
  lock.unlock();
  listener();
}

bool gate_state::check_shut() {
  const std::lock_guard lock{mutex_};
  if (refusal_)
    throw failure{*refusal_};
  return !settled_;
}

void gate_state::enlist(const job_ptr& waiter) {
  std::unique_lock lock{mutex_};
  if (settled_) {
    lock.unlock();
    resolve(waiter, refusal_);
    waiter->plan.owner->flush();
    return;
  }
  if (waiters_.size() == waiters_.capacity()) {
    std::erase_if(waiters_, [](const auto& other) { return other.expired(); });
    waiters_.reserve(2 * waiters_.size());
  }
  waiters_.push_back(waiter);
}

std::shared_ptr<ticket_state> ticket_state::part_of(const std::shared_ptr<ticket_state>& whole) {
  auto part = std::make_shared<ticket_state>();
  part->whole_ = whole;
  part->priority = whole->priority.load();
  const std::lock_guard lock{whole->mutex_};
  auto& parts = whole->parts_;
  if (parts.size() == parts.capacity()) {
    std::erase_if(parts, [](const auto& other) { return other.expired(); });
    parts.reserve(2 * parts.size());
  }
  parts.push_back(part);
  return part;
}

void ticket_state::claim() {
  if (claimed_.exchange(true))
    throw failure{errc::invalid_argument, "the ticket has been used for another request"};
}

void ticket_state::check() const {
  check_running();
  if (cancelled_)
    throw failure{errc::cancelled, "its ticket was cancelled"};
  if (has_come(deadline_))
    throw failure{errc::deadline_exceeded, "it had not started by its ticket's deadline"};
  if (whole_ && !whole_->started_)
    whole_->check();
}

void ticket_state::check_running() const {
  if (aborted_)
    throw failure{errc::cancelled, "its ticket was aborted"};
  if (has_come(finish_time_))
    throw failure{errc::deadline_exceeded,
                  "it had not finished by its finish time, from a ticket or from ask_options"};
  if (whole_)
    whole_->check_running();
}

time_point ticket_state::deadline() const noexcept {
  const auto own = std::min(deadline_.load(), finish_time());
  return whole_ && !whole_->started_ ? std::min(own, whole_->deadline()) : own;
}

time_point ticket_state::finish_time() const noexcept {
  return std::min(finish_time_.load(), whole_ ? whole_->finish_time() : time_point::max());
}

void ticket_state::attach(const job_ptr& admitted) {
  {
    const std::lock_guard lock{mutex_};
    job_ = admitted;
  }
  admitted->plan.owner->review(admitted);
}

void ticket_state::watch(std::function<void()> on_change) {
  const std::lock_guard lock{mutex_};
  on_change_.swap(on_change);
}

void ticket_state::pass_on() {
  std::unique_lock lock{mutex_};
  const auto admitted = job_.lock();
  const auto on_change = on_change_;
  const auto parts = parts_;
  lock.unlock();
  if (admitted)
    admitted->plan.owner->review(admitted);
  for (const auto& next : parts)
    if (const auto part = next.lock())
      part->pass_on();
  if (on_change)
    on_change();
}

void ticket_state::start() {
  const std::lock_guard lock{mutex_};
  check();
  mark_running();
}

void ticket_state::mark_running() noexcept {
  started_ = true;
  auto before = ticket_status::queued;
  status.compare_exchange_strong(before, ticket_status::running);
  if (whole_)
    whole_->mark_running();
}

bool ticket_state::cancel() {
  cancelled_ = true;
  pass_on();
  // A request checks its ticket and becomes `running` in one step, under a lock that `pass_on`
  // took.
  const auto now = status.load();
  return now == ticket_status::queued || now == ticket_status::failed;
}

void ticket_state::abort() {
  aborted_ = true;
  pass_on();
}

void ticket_state::set_deadline(time_point when) {
  deadline_ = when;
  pass_on();
}

void ticket_state::finish_by(time_point when) {
  finish_time_ = when;
  pass_on();
}

} // namespace compute::detail
