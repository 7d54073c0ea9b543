// How a ticket reaches its call, wherever that waits. client_session.cpp has the rest.

#include "cluster/client/client_session.hpp"

namespace compute::detail {

namespace {

std::optional<std::uint64_t> time_left(time_point until) {
  if (until == time_point::max())
    return std::nullopt;
  const auto now = std::chrono::steady_clock::now();
  return static_cast<std::uint64_t>(std::chrono::nanoseconds{std::max(until, now) - now}.count());
}

/// Returns the first of a ticket's times that is after `now`.
std::optional<time_point> next_time(const ticket_state& ticket, time_point now) {
  const auto deadline = ticket.deadline();
  const auto next = deadline > now ? deadline : ticket.finish_time();
  return next > now && next != time_point::max() ? std::optional{next} : std::nullopt;
}

} // namespace

void client_session::describe_ticket(exchange& next) {
  auto& ticket = *next.ticket;
  const bool gated = ticket.gate && ticket.gate->check_shut();
  if (gated)
    ticket.check();
  else
    ticket.start();
  next.told = {.gated = gated, .deadline = ticket.deadline(), .finish_time = ticket.finish_time()};
  auto& call = *next.call;
  call.has_ticket = true;
  call.gated = gated;
  call.nanoseconds_left = time_left(next.told.deadline);
  call.nanoseconds_to_finish = time_left(next.told.finish_time);
  call.priority = ticket.priority.load().level;
}

std::function<void()> client_session::reviewer(std::uint64_t id) {
  return [self = weak_from_this(), queue = queue_, id] {
    queue->post([self, id] {
      if (const auto alive = self.lock())
        alive->review(id);
    });
  };
}

void client_session::review(std::uint64_t id) {
  const auto found = open_.find(id);
  if (found == open_.end() || found->second->ended || lost_)
    return;
  const auto subject = found->second;
  auto& ticket = *subject->ticket;
  set_due(*subject, next_time(ticket, std::chrono::steady_clock::now()));
  bool opens = false;
  try {
    ticket.check();
    const bool is_shut = ticket.gate && ticket.gate->check_shut();
    if (is_shut && winding_down_)
      throw failure{errc::shut_down, "the manager has shut down"};
    if (is_shut)
      await_gate(*subject);
    opens = !is_shut && subject->sent && subject->told.gated && !subject->withdrawn;
    if (opens)
      ticket.start();
  } catch (const failure& cause) {
    subject->withdrawn = cause;
  }
  if (subject->sent && version_ > 1)
    amend(*subject);
  if (subject->withdrawn) {
    withdraw(subject);
  } else if (opens) {
    subject->told.gated = false;
    channel_->send({.what = wire::verb::open_gate, .id = id});
  }
}

void client_session::withdraw(const exchange_ptr& subject) {
  if (!subject->dispatched) {
    // It keeps its place among the uses of its buffers, and ends when its turn comes.
    subject->message = {};
    subject->ticket->status = ticket_status::failed;
    if (!subject->answered)
      subject->pass_on({.answers = true, .refused = true, .error = subject->withdrawn});
  } else if (channel_->take_back(subject->offer)) {
    deliver(subject, refused_with(*subject->withdrawn));
  } else if ((subject->sent || (version_ > 1 && subject->offer != 0)) &&
             !std::exchange(subject->told.cancelled, true)) {
    channel_->halt(subject->offer);
    channel_->send({.what = wire::verb::cancel, .id = subject->id});
  }
}

void client_session::amend(exchange& subject) {
  const auto& ticket = *subject.ticket;
  auto& told = subject.told;
  const auto deadline = ticket.deadline();
  const auto finish_time = ticket.finish_time();
  const wire::amendment news{ticket.aborted(), time_left(deadline), time_left(finish_time)};
  // The server's times run from the call's arrival, so it hears when one has come.
  const bool stops = news.aborted || news.nanoseconds_to_finish == 0U;
  if (told.deadline == deadline && told.finish_time == finish_time && (told.stopped || !stops) &&
      (told.cancelled || news.nanoseconds_left != 0U))
    return;
  told.stopped = stops;
  told.deadline = deadline;
  told.finish_time = finish_time;
  channel_->send({.what = wire::verb::amend, .id = subject.id, .body = wire::encode(news)});
}

void client_session::await_gate(const exchange& subject) {
  const auto& gate = subject.ticket->gate;
  const auto [waiting, is_new] = gates_.try_emplace(gate);
  waiting->second.insert(subject.id);
  if (!is_new)
    return;
  const auto on_settled = [self = weak_from_this(), settled = std::weak_ptr{gate}] {
    const auto alive = self.lock();
    if (!alive)
      return;
    if (const auto entry = alive->gates_.extract(settled.lock()))
      for (const auto id : entry.mapped())
        alive->review(id);
  };
  gate->listen([queue = queue_, on_settled] { queue->post(on_settled); });
}

void client_session::set_due(exchange& subject, std::optional<time_point> when) {
  if (const auto before = std::exchange(subject.due, when))
    due_.erase({*before, subject.id});
  if (!when)
    return;
  due_.emplace(*when, subject.id);
  ask_for_reminder();
}

void client_session::ask_for_reminder() {
  if (due_.empty() || due_.begin()->first >= reminder_)
    return;
  // A later tick sees to a time that is far off, so no reminder outlives its call by much.
  const auto delay = due_.begin()->first - std::chrono::steady_clock::now();
  if (delay > 2 * tick_time)
    return;
  reminder_ = due_.begin()->first;
  line_->remind(std::max<std::chrono::nanoseconds>(delay, {}));
}

void client_session::on_reminder() {
  const auto now = std::chrono::steady_clock::now();
  while (!due_.empty() && due_.begin()->first <= now)
    review(due_.extract(due_.begin()).value().second);
  if (reminder_ <= now)
    reminder_ = time_point::max();
  ask_for_reminder();
}

void client_session::forget_ticket(exchange& ended) {
  ended.ticket->watch(nullptr);
  set_due(ended, std::nullopt);
  if (const auto found = gates_.find(ended.ticket->gate); found != gates_.end())
    found->second.erase(ended.id);
}

} // namespace compute::detail
