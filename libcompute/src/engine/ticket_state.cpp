#include "engine/ticket_state.hpp"

#include "engine/engine.hpp"

#include <utility>

namespace compute::detail {

namespace {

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
    return;
  }
  if (waiters_.size() == waiters_.capacity()) {
    std::erase_if(waiters_, [](const auto& other) { return other.expired(); });
    waiters_.reserve(2 * waiters_.size());
  }
  waiters_.push_back(waiter);
}

void ticket_state::claim() {
  if (claimed_.exchange(true))
    throw failure{errc::invalid_argument, "the ticket has been used for another request"};
}

void ticket_state::check() const {
  if (cancelled_)
    throw failure{errc::cancelled, "its ticket was cancelled"};
  if (std::chrono::steady_clock::now() >= deadline_.load())
    throw failure{errc::deadline_exceeded, "it had not started by its ticket's deadline"};
}

void ticket_state::attach(const job_ptr& admitted) {
  {
    const std::lock_guard lock{mutex_};
    job_ = admitted;
  }
  if (cancelled_)
    admitted->plan.owner->review(admitted);
  else if (const auto when = deadline_.load(); when != time_point::max())
    admitted->plan.owner->review_at(when, admitted);
}

job_ptr ticket_state::attached_job() {
  const std::lock_guard lock{mutex_};
  return job_.lock();
}

void ticket_state::start() {
  const std::lock_guard lock{mutex_};
  check();
  status = ticket_status::running;
}

bool ticket_state::cancel() {
  cancelled_ = true;
  if (const auto admitted = attached_job())
    admitted->plan.owner->review(admitted);
  // A job checks its ticket and becomes `running` in one step, under the engine's lock.
  const auto now = status.load();
  return now == ticket_status::queued || now == ticket_status::failed;
}

void ticket_state::set_deadline(time_point when) {
  deadline_ = when;
  if (const auto admitted = attached_job())
    admitted->plan.owner->review_at(when, admitted);
}

} // namespace compute::detail
