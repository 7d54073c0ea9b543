#include "engine/schedule/use_order.hpp"

#include <utility>

namespace compute::detail {

namespace {

using stage = milestone::stage;

void follow(const milestone_ptr& first, const milestone_ptr& second) {
  if (first->reached == stage::ended || (!first->later.empty() && first->later.back() == second))
    return;
  first->later.push_back(second);
  if (first->reached == stage::queued) {
    ++second->under_way[first->lane];
    return;
  }
  second->earlier.push_back(first);
  ++second->unqueued;
  second->gates += first->is_gated() ? 1U : 0U;
}

void append(std::vector<milestone_ptr>& uses, const milestone_ptr& next) {
  if (uses.size() == uses.capacity()) {
    std::erase_if(uses, [](const milestone_ptr& use) { return use->reached == stage::ended; });
    uses.reserve(2 * uses.size());
  }
  uses.push_back(next);
}

} // namespace

std::optional<std::size_t> milestone::required_lane() const noexcept {
  for (std::size_t i = 0; i < under_way.size(); ++i)
    if (under_way[i] > 0)
      return i;
  return std::nullopt;
}

void use_order::add_reader(const milestone_ptr& next, use_history& memory) {
  if (!memory.writers.empty())
    follow(memory.writers.back(), next);
  append(memory.readers, next);
}

void use_order::add_writer(const milestone_ptr& next, use_history& memory) {
  if (!memory.writers.empty())
    follow(memory.writers.back(), next);
  for (const auto& reader : memory.readers)
    follow(reader, next);
  memory.readers.clear();
  append(memory.writers, next);
}

void use_order::add_early_reader(const milestone_ptr& next, use_history& memory) {
  const auto gated = std::partition_point(memory.writers.begin(), memory.writers.end(),
                                          [](const milestone_ptr& x) { return !x->is_gated(); });
  if (gated != memory.writers.begin())
    follow(*std::prev(gated), next);
  if (gated != memory.writers.end())
    follow(next, *gated);
  else
    append(memory.readers, next);
}

void use_order::hold(milestone& next, bool is_gate) noexcept {
  ++next.unqueued;
  next.gates += is_gate ? 1U : 0U;
}

void use_order::enter(const milestone_ptr& next) {
  const auto level = next->priority;
  std::vector<milestone*> raised;
  const auto raise_earlier = [&](const milestone& subject) {
    for (const auto& first : subject.earlier) {
      if (first->priority >= level || first->reached >= stage::queued)
        continue;
      first->priority = level;
      if (first->owner != nullptr)
        on_raise_(*first->owner, level);
      raised.push_back(first.get());
    }
  };
  for (raise_earlier(*next); !raised.empty();) {
    const auto* const subject = raised.back();
    raised.pop_back();
    raise_earlier(*subject);
  }
  review(next);
}

void use_order::lift(const milestone_ptr& held, bool is_gate) {
  --held->unqueued;
  std::vector<milestone*> freed;
  if (is_gate && --held->gates == 0)
    freed.push_back(held.get());
  while (!freed.empty()) {
    const auto* const subject = freed.back();
    freed.pop_back();
    for (const auto& second : subject->later)
      if (--second->gates == 0)
        freed.push_back(second.get());
  }
  review(held);
  end_all();
}

void use_order::queue(milestone& ready, std::size_t lane) {
  ready.reached = stage::queued;
  ready.owner = nullptr;
  ready.lane = lane;
  for (const auto& second : ready.later) {
    --second->unqueued;
    ++second->under_way[lane];
    review(second);
  }
}

void use_order::end(const milestone_ptr& done) {
  ending_.push_back(done);
  end_all();
}

void use_order::drop(const milestone_ptr& unwanted) {
  ++dropped_;
  unwanted->reached = stage::waiting;
  unwanted->owner = nullptr;
  unwanted->is_idle = true;
  review(unwanted);
  end_all();
}

void use_order::review(const milestone_ptr& subject) {
  if (subject->reached != stage::waiting || subject->unqueued > 0)
    return;
  const auto lanes = std::count_if(subject->under_way.begin(), subject->under_way.end(),
                                   [](std::size_t count) { return count > 0; });
  if (lanes > (subject->is_idle ? 0 : 1))
    return;
  subject->reached = stage::ready;
  subject->earlier.clear();
  if (subject->owner != nullptr) {
    on_ready_(*subject->owner);
    return;
  }
  --dropped_;
  ending_.push_back(subject);
}

void use_order::end_all() {
  while (!ending_.empty()) {
    const auto done = std::move(ending_.back());
    ending_.pop_back();
    const bool was_queued = std::exchange(done->reached, stage::ended) == stage::queued;
    done->owner = nullptr;
    for (const auto& second : std::exchange(done->later, {})) {
      --(was_queued ? second->under_way[done->lane] : second->unqueued);
      review(second);
    }
  }
}

} // namespace compute::detail
