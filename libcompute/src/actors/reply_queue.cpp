#include "actors/reply_queue.hpp"

#include <fmt/core.h>

#include <bit>

namespace compute::detail {

void reply_queue::answer(caf::response_promise& promise, result outcome) const {
  ++totals_->requests;
  if (!outcome)
    ++totals_->errors;
  if (has_receiver(promise)) {
    if (!outcome)
      promise.deliver(std::move(outcome.error()));
    else
      deliver_result(promise, std::move(*outcome));
  } else if (!outcome) {
    if (const auto count = ++totals_->anonymous_failures; count <= 16 || std::has_single_bit(count))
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
    request->follows_another = true;
    std::exchange(last->second, request)->next = request;
  }
  return request;
}

void reply_queue::close(place request, result outcome) {
  request->outcome.emplace(std::move(outcome));
  while (request->outcome && !request->follows_another) {
    const auto next = request->next;
    if (!next && request->in_line)
      last_in_line_.erase(request->sender);
    if (request->counts) {
      const std::chrono::nanoseconds latency = std::chrono::steady_clock::now() - request->opened;
      totals_->latency_ns += static_cast<std::uint64_t>(latency.count());
      answer(request->promise, std::move(*request->outcome));
    }
    open_.erase(request);
    if (!next)
      return;
    request = *next;
    request->follows_another = false;
  }
}

reply_queue::place reply_queue::leave_line(place request) {
  const auto moved = open(std::exchange(request->promise, {}), false);
  moved->opened = request->opened;
  request->counts = false;
  close(request, caf::message{});
  return moved;
}

} // namespace compute::detail
