#include "engine/schedule/fair_queue.hpp"

namespace compute::detail {

namespace {

/// After a very long turn, a lower priority waits for no more seconds than this.
constexpr double longest_debt = 16;

std::size_t index_of(priority_level level) noexcept {
  return static_cast<std::size_t>(level);
}

} // namespace

std::array<std::size_t, 3> priority_order::order() const noexcept {
  using indices = std::array<std::size_t, 3>;
  const auto [low, normal] = passed_over_;
  if (low >= patience && normal >= patience)
    return low > normal ? indices{0, 1, 2} : indices{1, 0, 2};
  return low >= patience      ? indices{0, 2, 1}
         : normal >= patience ? indices{1, 2, 0}
                              : indices{2, 1, 0};
}

void priority_order::charge(std::size_t level, double seconds, bool was_owed,
                            const std::array<std::size_t, 3>& waiting) noexcept {
  for (std::size_t other = 0; other < 2; ++other) {
    auto& time = passed_over_[other];
    if (other == level && was_owed)
      time = std::max(time - seconds / lower_part, -longest_debt);
    else if (other < level)
      time += seconds;
    // A level that does not wait, or that has no higher one to wait for, gains no turn.
    if (other != level && waiting[other] == 0)
      time = std::min(time, 0.0);
    else if (other == level && waiting[2] == 0 && (level == 1 || waiting[1] == 0))
      time = 0;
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
  subject.waits_as_long = is_long;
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

void fair_queue::take(candidate& subject, double seconds) noexcept {
  subject.was_owed = {
      order_.is_owed(level_of(subject)),
      subject.payer->standings_[use_].own_order.is_owed(index_of(subject.priority))};
  remove(subject);
  charge(subject, seconds);
}

void fair_queue::charge(const candidate& subject, double seconds) noexcept {
  const bool is_long = subject.waits_as_long;
  const auto level = level_of(subject);
  auto& own = subject.payer->standings_[use_];
  order_.charge(level, seconds, subject.was_owed[0], waiting_);
  if (subject.payer->is_client_)
    own.own_order.charge(index_of(subject.priority), seconds, subject.was_owed[1], own.waiting);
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
