#include "simulation.hpp"

#include <utility>

namespace test {

using namespace compute::detail;

simulated_job& simulation::send(sender& from, const std::vector<int>& reads,
                                const std::vector<int>& writes, bool gated) {
  auto& next = jobs.emplace_back();
  next.from = &from;
  next.payer = from.payer.get();
  next.priority = from.priority;
  next.arrival = now_;
  next.history = &from.history;
  next.width = from.width;
  next.cancellable = from.cancellable;
  next.slices = from.slices > 1 ? candidate::slicing::always : candidate::slicing::never;
  next.slices_left = from.slices;
  next.merge_key = from.merges && writes.empty() ? std::hash<sender*>{}(&from) : 0;
  next.batching = from.batching;
  next.mark = std::make_shared<milestone>();
  next.mark->owner = &next;
  next.mark->priority = next.priority;
  if (gated)
    use_order::hold(*next.mark, true);
  for (const auto number : reads)
    use_order::add_reader(next.mark, buffers_[number]);
  for (const auto number : writes)
    use_order::add_writer(next.mark, buffers_[number]);
  order_.enter(next.mark);
  return next;
}

void simulation::saturate(sender& from, std::size_t count) {
  while (count-- > 0)
    send(from).then = [this, &from] { saturate(from, 1); };
}

void simulation::open(simulated_job& gated) {
  order_.lift(gated.mark, true);
}

bool simulation::cancel(simulated_job& subject) {
  if (subject.handed_over >= 0 || subject.dropped)
    return false;
  if (subject.is_waiting)
    rules_.remove(subject);
  std::erase(ready_, &subject);
  subject.is_waiting = false;
  subject.dropped = true;
  ++subject.answers;
  order_.drop(subject.mark);
  return true;
}

void simulation::raise(simulated_job& subject, priority_level level) {
  if (subject.is_waiting)
    rules_.remove(subject);
  subject.priority = level;
  if (subject.is_waiting)
    rules_.add(subject);
}

bool simulation::is_idle() const noexcept {
  return ready_.empty() && !rules_.has_waiting() && rules_.batches() == 0;
}

bool simulation::form_batch() {
  batch next;
  std::size_t key = 0;
  for (;;) {
    for (auto* const subject : std::exchange(ready_, {})) {
      subject->is_waiting = true;
      rules_.add(*subject);
    }
    auto* const offered = static_cast<simulated_job*>(rules_.offer(now_));
    if (offered == nullptr)
      break;
    const auto lane = rules_.accept(*offered);
    offered->is_waiting = false;
    offered->goes_on = --offered->slices_left > 0;
    if (offered->handed_over < 0)
      offered->handed_over = now_;
    // Most of a small job's time is its launch, which merged ones share.
    const bool merged =
        offered->merge_key != 0 && offered->merge_key == std::exchange(key, offered->merge_key);
    next.left += offered->from->seconds * (merged ? 0.05 : 1);
    next.width = std::max(next.width, offered->width);
    next.members.push_back(offered);
    if (!offered->goes_on)
      order_.queue(*offered->mark, lane);
  }
  const auto lane = rules_.close(now_);
  if (!lane)
    return false;
  rules_.launched(*lane);
  lanes_.at(*lane).push_back(std::move(next));
  most_batches = std::max(most_batches, rules_.batches());
  return true;
}

void simulation::dispatch() {
  while (form_batch()) {
  }
}

void simulation::end_batch(std::size_t lane) {
  const auto done = std::move(lanes_.at(lane).front());
  lanes_.at(lane).pop_front();
  rules_.end(lane, done.members, now_);
  for (auto* const member : done.members) {
    auto& subject = static_cast<simulated_job&>(*member);
    subject.from->served += subject.from->seconds;
    subject.batch_size = done.members.size();
    if (subject.goes_on) {
      subject.is_waiting = true;
      rules_.add(subject, true);
      continue;
    }
    subject.ended = now_;
    ++subject.answers;
    order_.end(subject.mark);
    if (subject.then)
      subject.then();
  }
}

void simulation::run_for(double seconds) {
  for (const auto limit = now_ + seconds; dispatch(), now_ < limit;) {
    double demand = 0;
    for (auto& lane : lanes_) {
      if (lane.empty())
        continue;
      demand += lane.front().width;
      for (auto* const member : lane.front().members)
        if (auto& began = static_cast<simulated_job*>(member)->began; began < 0)
          began = now_;
    }
    const auto slowdown = std::max(demand, 1.0);
    auto until =
        rules_.has_waiting() ? std::min(limit, rules_.next_review().value_or(limit)) : limit;
    for (const auto& lane : lanes_)
      if (!lane.empty())
        until = std::min(until, now_ + lane.front().left * slowdown);
    const auto passed = until - std::exchange(now_, until);
    for (std::size_t i = 0; i < lanes_.size(); ++i)
      if (!lanes_[i].empty() && (lanes_[i].front().left -= passed / slowdown) < 1e-12)
        end_batch(i);
  }
}

} // namespace test
