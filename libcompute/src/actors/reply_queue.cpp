#include "actors/reply_queue.hpp"

#include <fmt/core.h>

#include <bit>

namespace compute::detail {

void reply_queue::answer(caf::response_promise& promise, result outcome,
                         std::chrono::nanoseconds latency) const {
  record_->note_answer(latency, !outcome);
  if (has_receiver(promise)) {
    if (!outcome)
      promise.deliver(std::move(outcome.error()));
    else
      deliver_result(promise, std::move(*outcome));
  } else if (!outcome) {
    if (const auto count = ++record_->totals->anonymous_failures;
        count <= 16 || std::has_single_bit(count))
      std::fputs(fmt::format("libcompute: anonymous request failed ({} so far): {}\n", count,
                             compute::to_string(outcome.error()))
                     .c_str(),
                 stderr);
  }
}

reply_queue::place reply_queue::open(caf::response_promise promise, bool in_line) {
  const auto request = open_.insert(open_.end(), {std::move(promise), in_line});
  if (!in_line)
    return request;
  request->sender = request->promise.source().get();
  const auto [last, is_first] = last_in_line_.try_emplace(request->sender, request);
  if (!is_first) {
    request->previous = std::exchange(last->second, request);
    (*request->previous)->next = request;
  }
  return request;
}

void reply_queue::close(place request, result outcome) {
  request->outcome.emplace(std::move(outcome));
  release(request);
}

void reply_queue::leave_line(place request) {
  release(unlink(request));
}

std::optional<reply_queue::place> reply_queue::unlink(place request) {
  if (!std::exchange(request->in_line, false))
    return std::nullopt;
  const auto previous = std::exchange(request->previous, std::nullopt);
  const auto next = std::exchange(request->next, std::nullopt);
  if (previous)
    (*previous)->next = next;
  if (next)
    (*next)->previous = previous;
  else if (previous)
    last_in_line_[request->sender] = *previous;
  else
    last_in_line_.erase(request->sender);
  return next;
}

void reply_queue::release(std::optional<place> first) {
  while (first && (*first)->outcome && !(*first)->previous) {
    const auto request = *first;
    first = unlink(request);
    answer(request->promise, std::move(*request->outcome),
           std::chrono::steady_clock::now() - request->opened);
    open_.erase(request);
  }
}

} // namespace compute::detail
