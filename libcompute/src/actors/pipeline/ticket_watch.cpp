#include "actors/pipeline/ticket_watch.hpp"

#include "compute/actors/type_ids.hpp"

namespace compute::detail {

void ticket_watch::add(std::uint64_t id, std::shared_ptr<ticket_state> ticket) {
  ticket->watch([this, id, queue = queue_] { queue->post([this, id] { review_if_known(id); }); });
  entries_.emplace(id, entry{std::move(ticket)});
}

void ticket_watch::await_gate(std::uint64_t id) {
  const auto& gate = entries_.at(id).ticket->gate;
  const auto [waiters, is_new] = gates_.try_emplace(gate);
  waiters->second.insert(id);
  if (!is_new)
    return;
  const auto review_all = [this, place = waiters] {
    const auto settled = gates_.extract(place);
    for (const auto waiter : settled.mapped())
      review_if_known(waiter);
  };
  gate->listen([queue = queue_, review_all] { queue->post(review_all); });
}

void ticket_watch::set_alarm(std::uint64_t id, time_point when) {
  alarms_.erase({std::exchange(entries_.at(id).alarm, when), id});
  if (when == time_point::max())
    return;
  alarms_.emplace(when, id);
  ask_for_reminder();
}

void ticket_watch::remove(std::uint64_t id) {
  const auto removed = entries_.extract(id);
  if (!removed)
    return;
  const auto& [ticket, alarm] = removed.mapped();
  ticket->watch(nullptr);
  alarms_.erase({alarm, id});
  if (const auto waiters = gates_.find(ticket->gate); waiters != gates_.end())
    waiters->second.erase(id);
}

void ticket_watch::on_signal() {
  if (next_reminder_ == time_point::max())
    return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_reminder_)
    return;
  next_reminder_ = time_point::max();
  while (!alarms_.empty() && alarms_.begin()->first <= now)
    review_(alarms_.extract(alarms_.begin()).value().second);
  ask_for_reminder();
}

void ticket_watch::review_if_known(std::uint64_t id) {
  if (entries_.contains(id))
    review_(id);
}

void ticket_watch::ask_for_reminder() {
  if (alarms_.empty() || alarms_.begin()->first >= next_reminder_)
    return;
  const auto now = std::chrono::steady_clock::now();
  next_reminder_ = std::clamp<time_point>(alarms_.begin()->first, now, now + longest_sleep);
  remind(owner_, next_reminder_ - now, signal{});
}

} // namespace compute::detail
