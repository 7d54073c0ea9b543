#include "engine/schedule/fair_queue.hpp"

namespace compute::detail {

namespace {

std::size_t index_of(priority_level level) noexcept {
  return static_cast<std::size_t>(level);
}

} // namespace

std::array<std::size_t, 3> priority_order::order() const noexcept {
  if (passed_over_[0] >= patience && passed_over_[0] >= passed_over_[1])
    return passed_over_[1] >= patience ? std::array<std::size_t, 3>{0, 1, 2}
                                       : std::array<std::size_t, 3>{0, 2, 1};
  return passed_over_[1] >= patience ? std::array<std::size_t, 3>{1, 2, 0}
                                     : std::array<std::size_t, 3>{2, 1, 0};
}

void priority_order::charge(std::size_t level, double seconds,
                            const std::array<std::size_t, 3>& waiting) noexcept {
  for (std::size_t other = 0; other < 2; ++other) {
    auto& time = passed_over_[other];
    if (other == level)
      time = std::max(time - seconds / lower_part, -1 / lower_part);
    else if (other < level)
      time += seconds;
    // Only a turn that others waited for is paid back, and only a level that waits gains one.
    const bool contested = waiting[2] > 0 || (other == 0 && waiting[1] > 0);
    if (other == level ? !contested : waiting[other] == 0)
      time = other == level ? 0 : std::min(time, 0.0);
  }
}

std::size_t fair_queue::level_of(const candidate& subject) noexcept {
  return index_of(subject.payer->is_client_ ? priority_level::normal : subject.priority);
}

void fair_queue::add(candidate& subject, bool is_long, bool in_front) {
  const auto level = level_of(subject);
  auto& own = subject.payer->standings_[use_];
  auto& claim = own.claims[level];
  if (!claim.rank) {
    auto& [ranking, clock] = rounds_[level];
    claim.time = std::max(claim.time, clock);
    if (claim.spare) {
      claim.spare.key() = claim.time;
      claim.rank = ranking.insert(std::move(claim.spare));
    } else {
      claim.rank = ranking.emplace(claim.time, subject.payer);
    }
  }
  own.by_priority[index_of(subject.priority)].lines[is_long ? 1 : 0].add(subject, in_front);
  ++own.waiting[index_of(subject.priority)];
  ++waiting_[level];
}

void fair_queue::remove(candidate& subject) noexcept {
  const auto level = level_of(subject);
  auto& own = subject.payer->standings_[use_];
  subject.line->remove(subject);
  --own.waiting[index_of(subject.priority)];
  --waiting_[level];
  if (subject.payer->is_client_ ? own.waiting != std::array<std::size_t, 3>{}
                                : own.waiting[level] > 0)
    return;
  auto& claim = own.claims[level];
  claim.spare = rounds_[level].ranking.extract(*claim.rank);
  claim.rank.reset();
}

void fair_queue::charge(const candidate& subject, bool is_long, double seconds) noexcept {
  const auto level = level_of(subject);
  auto& own = subject.payer->standings_[use_];
  order_.charge(level, seconds, waiting_);
  if (subject.payer->is_client_)
    own.own_order.charge(index_of(subject.priority), seconds, own.waiting);
  auto& [lines, lead] = own.by_priority[index_of(subject.priority)];
  lead += is_long ? seconds : -seconds;
  // A kind that does not wait is owed one turn at most.
  if (lines[is_long ? 0 : 1].size == 0)
    lead = is_long ? std::min(lead, 0.0) : std::max(lead, 0.0);

  auto& claim = own.claims[level];
  auto& [ranking, clock] = rounds_[level];
  claim.time += seconds;
  if (claim.rank) {
    auto node = ranking.extract(*claim.rank);
    node.key() = claim.time;
    claim.rank = ranking.insert(std::move(node));
  }
  // The clock gains the average account's time, and stays among the accounts' own times.
  const auto sharers = static_cast<double>(ranking.size() + (claim.rank ? 0 : 1));
  const auto least = ranking.empty() ? claim.time : std::min(claim.time, ranking.begin()->first);
  const auto most = ranking.empty() ? claim.time : std::max(claim.time, ranking.rbegin()->first);
  clock = std::clamp(clock + seconds / sharers, least, most);
}

candidate* fair_queue::find(const std::function<bool(candidate&)>& is_taken) const {
  const auto in_pair = [&](const account::line_pair& both) -> candidate* {
    const std::size_t first = both.lead < 0 ? 1 : 0;
    for (const auto kind : {first, 1 - first})
      if (auto* const head = both.lines[kind].first; head != nullptr && is_taken(*head))
        return head;
    return nullptr;
  };
  for (const auto level : order_.order()) {
    for (const auto& [time, payer] : rounds_[level].ranking) {
      const auto& own = payer->standings_[use_];
      for (const auto priority : own.own_order.order())
        if (auto* const found = payer->is_client_ || priority == level
                                    ? in_pair(own.by_priority[priority])
                                    : nullptr)
          return found;
    }
  }
  return nullptr;
}

} // namespace compute::detail
