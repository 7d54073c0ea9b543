#include "engine/schedule/scheduler.hpp"

#include "engine/schedule/use_order.hpp"

#include <utility>

namespace compute::detail {

namespace {

/// Work is sliced if it takes so many horizons. Anything shorter is not worth the pauses.
constexpr double horizons_to_slice = 4;

/// The most requests in one launch whose time is not known yet.
constexpr std::size_t max_merged_blindly = 16;

std::optional<std::size_t> required_lane(const candidate& subject) {
  return subject.mark ? subject.mark->required_lane() : std::nullopt;
}

} // namespace

bool scheduler::would_slice(const candidate& subject) const noexcept {
  using enum candidate::slicing;
  if (subject.slices == never || subject.slices == always)
    return subject.slices == always;
  const auto known = subject.history->seconds();
  return known ? *known > horizons_to_slice * horizon_ : subject.slices == unless_brief;
}

scheduler::length scheduler::length_of(const candidate& subject) const noexcept {
  if (would_slice(subject))
    return length::slice;
  const auto known = subject.history->seconds();
  return !known ? length::unknown : *known <= horizon_ ? length::brief : length::lengthy;
}

bool scheduler::is_long(const candidate& subject) const noexcept {
  const auto kind = length_of(subject);
  return kind == length::slice || kind == length::lengthy;
}

double scheduler::seconds_of(const candidate& subject) const noexcept {
  return would_slice(subject) ? horizon_ : subject.history->seconds().value_or(horizon_);
}

void scheduler::add(candidate& ready, bool resumes) {
  spares_first_lane_ = spares_first_lane_ || ready.needs_first_lane;
  queue_.add(ready, is_long(ready), resumes);
}

void scheduler::forget_bypass(candidate& subject) noexcept {
  if (std::exchange(subject.bypassed_at, std::nullopt))
    std::erase(bypassed_, &subject);
}

void scheduler::remove(candidate& waiting) noexcept {
  forget_bypass(waiting);
  if (std::any_of(lanes_.begin(), lanes_.end(),
                  [&](const lane_state& next) { return waiting.line == &next.parked; }))
    waiting.line->remove(waiting);
  else
    queue_.remove(waiting);
}

scheduler::survey scheduler::look(double now) {
  survey result;
  double seconds = 0;
  std::size_t brief_batches = 0;
  for (std::size_t i = 0; i < lane_count_; ++i) {
    const auto& [under_way, is_filling, last_end, parked] = lanes_[i];
    batch all;
    for (const auto& next : under_way) {
      all.kind = std::max(all.kind, next.kind);
      all.seconds += next.seconds;
      all.width = std::max(all.width, next.width);
      all.is_steady = all.is_steady && next.is_steady;
    }
    const auto overdue =
        under_way.empty() ? now : std::max(under_way[0].started, last_end) + all.seconds + horizon_;
    result.stuck[i] = all.kind != length::brief || now > overdue;
    if (result.stuck[i]) {
      (all.kind == length::slice ? result.sliced : result.blocked) += all.width;
      continue;
    }
    ++result.free_lanes;
    result.doubtful += all.is_steady ? 0 : all.width;
    seconds += all.seconds;
    brief_batches += under_way.size();
    if (!under_way.empty())
      review_by(overdue + horizon_ / 8);
  }
  result.saturated = seconds >= horizon_ || brief_batches >= window;
  return result;
}

bool scheduler::is_gathering(const candidate& head, double now) {
  if (hurried_ || head.merge_key == 0 || !head.batching || head.line->size >= head.batching->most ||
      head.line->last->merge_key != head.merge_key)
    return false;
  const auto due = head.arrival + std::chrono::duration<double>{head.batching->wait}.count();
  if (now < due)
    review_by(due);
  return now < due;
}

bool scheduler::may_follow(const candidate& subject, std::size_t index) const {
  const auto& ahead = lanes_[index].under_way;
  return !subject.cancellable ||
         std::all_of(ahead.begin(), ahead.end(), [](const batch& x) { return x.is_steady; });
}

scheduler::verdict scheduler::place(const candidate& head, const survey& device) const {
  using enum verdict::action;
  const auto required = required_lane(head);
  if (required && (device.stuck[*required] || (head.needs_first_lane && *required != 0)))
    return {park, *required};
  if (head.needs_first_lane && device.stuck[0])
    return {park, 0};
  // Two long jobs that each fill the device would only hold each other up.
  if (is_long(head) && device.blocked + device.sliced >= 1)
    return {skip};
  if (head.cancellable && device.blocked + device.doubtful >= 1)
    return {wait};
  if (!required && !head.needs_first_lane)
    return place_freely(head, device);
  const auto index = required.value_or(0);
  // A first launch or lent work can block the lane's thread, which then answers nothing ahead of
  // it.
  const auto kind = length_of(head);
  const bool may_block =
      kind == length::unknown || (head.needs_first_lane && kind != length::brief);
  const bool is_clear = lanes_[index].under_way.empty() ||
                        (!may_block && !lanes_[index].is_filling && may_follow(head, index));
  return {is_clear && !device.saturated ? run : wait, index};
}

scheduler::verdict scheduler::place_freely(const candidate& head, const survey& device) const {
  using enum verdict::action;
  const auto kind = length_of(head);
  std::optional<std::size_t> idle;
  std::optional<std::size_t> own;
  std::optional<std::size_t> shared;
  bool is_stuck_itself = false;
  for (std::size_t i = 0; i < lane_count_; ++i) {
    const auto& ahead = lanes_[i].under_way;
    const bool is_own = !ahead.empty() && ahead.back().payer == head.payer;
    if (device.stuck[i])
      is_stuck_itself = is_stuck_itself || is_own;
    else if (!ahead.empty())
      (is_own ? own : shared) = i;
    else if (!idle || (head.goes_on && i == head.lane) ||
             (*idle == 0 && spares_first_lane_ && kind != length::brief))
      idle = i;
  }
  // The last lane is for brief work, and for those whose doubtful work does not have one yet.
  if (lane_count_ > 1 && device.free_lanes == 1 &&
      (is_long(head) || (is_stuck_itself && !head.history->is_steady())))
    return {skip};
  if (kind != length::brief)
    return {idle ? run : wait, idle.value_or(0)};
  // A second small launch would cost more than the pause between two larger ones.
  if (own && head.merge_key != 0 &&
      head.line->size < std::min(max_launches, head.batching.value_or(batch_rule{}).most) &&
      static_cast<double>(head.line->size) * seconds_of(head) < horizon_ / 2)
    return {skip};
  if (device.saturated)
    return {idle && !own ? run : wait, idle.value_or(0)};
  if (own && may_follow(head, *own))
    return {lanes_[*own].is_filling ? wait : run, *own};
  if (idle)
    return {run, *idle};
  return {shared && !lanes_[*shared].is_filling && may_follow(head, *shared) ? run : wait,
          shared.value_or(0)};
}

std::pair<candidate*, scheduler::verdict> scheduler::choose(double now) {
  using enum verdict::action;
  // Brief jobs could use up each turn of a long one, so in time the next long turn is kept for it.
  const bool is_owed = !bypassed_.empty() && now >= bypassed_.front()->bypassed_at.value_or(now) +
                                                        priority_order::patience;
  verdict chosen{skip};
  if (is_owed && (chosen = place(*bypassed_.front(), survey_)).what != skip)
    return {bypassed_.front(), chosen};
  skipped_.clear();
  const auto decide = [&](candidate& head) {
    if (is_long(head) && !head.waits_as_long)
      chosen = {refile};
    else if (is_gathering(head, now))
      return false;
    else
      chosen = is_owed && length_of(head) != length::brief ? verdict{skip} : place(head, survey_);
    if (chosen.what == skip && head.waits_as_long)
      skipped_.push_back(&head);
    return chosen.what != skip;
  };
  auto* const head = queue_.find(std::cref(decide));
  for (auto* const other : skipped_) {
    if (chosen.what == run && !other->bypassed_at &&
        (other == skipped_.front() ||
         fair_queue::level_of(*other) == fair_queue::level_of(*head))) {
      other->bypassed_at = now;
      bypassed_.push_back(other);
    }
  }
  return {head, chosen};
}

candidate* scheduler::offer_first(double now) {
  review_.reset();
  if (queue_.empty())
    return nullptr;
  survey_ = look(now);
  if (survey_.blocked >= 1 || survey_.free_lanes == 0 || batches_ == max_batches)
    return nullptr;
  for (;;) {
    const auto [head, chosen] = choose(now);
    if (head == nullptr || chosen.what == verdict::action::wait)
      return nullptr;
    if (chosen.what == verdict::action::run) {
      draft_.lane = chosen.lane;
      return head;
    }
    remove(*head);
    if (chosen.what == verdict::action::park)
      lanes_[chosen.lane].parked.add(*head, false);
    else
      add(*head);
  }
}

bool scheduler::merges(const candidate& subject) const noexcept {
  return subject.merge_key != 0 && subject.merge_key == draft_.merge_key &&
         draft_.whole.kind != length::slice && !would_slice(subject) &&
         draft_.merged < (subject.batching ? subject.batching->most : max_merged);
}

bool scheduler::fits(const candidate& subject) const {
  if (required_lane(subject).value_or(draft_.lane) != draft_.lane ||
      (subject.needs_first_lane && draft_.lane != 0))
    return false;
  const auto& whole = draft_.whole;
  const bool merged = merges(subject);
  if (subject.cancellable &&
      !(may_follow(subject, draft_.lane) && survey_.blocked + survey_.doubtful < 1 &&
        (whole.is_steady || (merged && draft_.launches == 1))))
    return false;
  const bool has_time = whole.seconds + seconds_of(subject) <= horizon_ / 2;
  if (merged && (draft_.launches == 1 || has_time))
    return has_time || subject.batching || draft_.merged_width + subject.width <= 1 ||
           (whole.kind == length::unknown && draft_.merged < max_merged_blindly);
  // A full launch of one kind goes by itself, so that the next one can fill meanwhile.
  return has_time && whole.kind == length::brief && length_of(subject) == length::brief &&
         draft_.launches < max_launches && draft_.jobs < max_merged &&
         (subject.merge_key == 0 || subject.merge_key != draft_.merge_key) &&
         (subject.payer == whole.payer || (whole.is_steady && subject.history->is_steady()));
}

candidate* scheduler::offer(double now) {
  if (draft_.jobs == 0)
    return offer_first(now);
  if (auto* const same = draft_.line->first; same != nullptr && fits(*same))
    return same;
  const auto is_due = [&](candidate& head) { return !is_gathering(head, now); };
  auto* const head = queue_.find(std::cref(is_due));
  return head != nullptr && fits(*head) ? head : nullptr;
}

std::size_t scheduler::accept(candidate& offered) {
  const auto kind = length_of(offered);
  auto& whole = draft_.whole;
  if (!merges(offered)) {
    ++draft_.launches;
    draft_.merge_key = offered.merge_key;
    draft_.merged = 0;
    draft_.merged_width = 0;
  }
  ++draft_.jobs;
  ++draft_.merged;
  draft_.merged_width += offered.width;
  draft_.line = offered.line;
  offered.lane = draft_.lane;
  offered.paid = seconds_of(offered);
  whole.kind = std::max(whole.kind, kind);
  whole.seconds += offered.paid;
  whole.width = std::clamp(draft_.merged_width, whole.width, 1.0);
  whole.is_steady = whole.is_steady && offered.history->is_steady();
  whole.payer = offered.payer;
  forget_bypass(offered);
  queue_.take(offered, offered.paid);
  return draft_.lane;
}

std::optional<std::size_t> scheduler::close(double now) {
  auto done = std::exchange(draft_, {});
  if (done.jobs == 0)
    return std::nullopt;
  done.whole.started = now;
  done.whole.is_disturbed = survey_.blocked + survey_.sliced >= 1;
  lanes_[done.lane].under_way.push_back(done.whole);
  lanes_[done.lane].is_filling = true;
  ++batches_;
  return done.lane;
}

double scheduler::end(std::size_t lane, std::span<candidate* const> jobs, double now) {
  auto& [under_way, is_filling, last_end, parked] = lanes_[lane];
  const auto done = under_way.front();
  under_way.erase(under_way.begin());
  --batches_;
  const auto seconds = std::max(now - std::max(done.started, last_end), 1e-9);
  last_end = now;
  while (auto* const waiting = parked.last) {
    parked.remove(*waiting);
    add(*waiting, true);
  }
  // Long work that leaves most of the device to others costs its account less.
  const auto price = done.kind != length::brief ? std::max(done.width, 1.0 / max_lanes) : 1;
  for (auto* const subject : jobs) {
    const auto share = seconds * subject->paid / done.seconds;
    queue_.charge(*subject, price * share - subject->paid);
    subject->spent += share;
    if (subject->goes_on || subject->is_atypical)
      continue;
    if (!done.is_disturbed ||
        subject->spent < subject->history->seconds().value_or(2 * subject->spent))
      subject->history->note(subject->spent, subject->spent <= horizon_);
  }
  return seconds;
}

} // namespace compute::detail
