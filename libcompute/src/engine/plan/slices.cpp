#include "engine/plan/slices.hpp"

#include "engine/engine.hpp"
#include "engine/plan/extent.hpp"
#include "engine/plan/step_regions.hpp"
#include "values/checked.hpp"

#include <bit>

namespace compute::detail {

namespace {

/// A slice gives the driver this many steps at most.
constexpr std::size_t most_steps = 1024;

/// Steps are of one kind if they run the same code on about as much.
// NOLINTNEXTLINE(bugprone-exception-escape): no step is valueless, and planning checked its range
std::size_t kind_of(const step& any) noexcept {
  const void* code = nullptr;
  std::size_t size = 0;
  if (const auto* const launch = std::get_if<launch_step>(&any)) {
    code = launch->kernel.get();
    size = checked_product(launch->range.global);
  } else if (const auto* const recorded = std::get_if<recorded_step>(&any)) {
    code = recorded->run.get();
  } else {
    for_each_region(any, [&](region memory) { size += memory.bytes; });
  }
  return (std::hash<const void*>{}(code) + any.index()) * 128 + std::bit_width(size);
}

} // namespace

cursor after_step(const job_plan& plan, cursor at) noexcept {
  const auto& loop = plan.loop;
  if (!loop || at.step + 1 != loop->end)
    return {at.step + 1, 0, at.round, at.has_jumped};
  return {at.round + 1 < loop->limit ? loop->first : loop->end, 0, at.round + 1, at.has_jumped};
}

cursor end_of(const job_plan& plan) noexcept {
  return {plan.steps.size(), 0, plan.loop ? plan.loop->limit : 0};
}

job_slice step_costs::next_slice(const job_plan& plan, cursor from, double seconds) const {
  job_slice result{from, from};
  auto& at = result.to;
  for (std::size_t count = 0; at.step < plan.steps.size() && count < most_steps; ++count) {
    const auto& next = plan.steps[at.step];
    if (const auto* const jump = std::get_if<jump_step>(&next)) {
      result.flag = jump->flag;
      result.ends_at_jump = true;
      break;
    }
    if (std::holds_alternative<swap_step>(next)) {
      at = after_step(plan, at);
      continue;
    }
    const auto known = by_kind_.find(kind_of(next));
    const auto left = runs_of(next) - at.run;
    const auto affordable = known != by_kind_.end() ? std::max(seconds, 0.0) / known->second : 0;
    if (affordable < static_cast<double>(left)) {
      const auto* const launch = std::get_if<launch_step>(&next);
      const auto wave =
          launch != nullptr && runs_of(next) > 1 ? wave_of(*launch, plan.owner->info()) : 1;
      const auto waves = static_cast<std::size_t>(affordable) / wave;
      if (waves == 0 && count > 0)
        break;
      if (const auto runs = std::max<std::size_t>(waves, 1) * wave; runs < left) {
        at.run += runs;
        break;
      }
    }
    const auto round = at.round;
    at = after_step(plan, at);
    if (at.round > round && at.round < plan.loop->limit)
      result.flag = plan.loop->flag;
    if (result.flag || known == by_kind_.end())
      break;
    seconds -= static_cast<double>(left) * known->second;
  }
  return result;
}

void step_costs::learn(const job_plan& plan, const job_slice& done, double seconds) {
  std::vector<double*> costs;
  double expected = 0;
  for (auto at = done.from; at != done.to;) {
    const bool is_last = at.step == done.to.step && at.round == done.to.round;
    const auto& next = plan.steps[at.step];
    if (std::holds_alternative<swap_step>(next)) {
      at = after_step(plan, at);
      continue;
    }
    // A step that was not known is alone in its slice, so it gets all of the time.
    auto& cost = by_kind_.try_emplace(kind_of(next), 1).first->second;
    expected += cost * static_cast<double>((is_last ? done.to.run : runs_of(next)) - at.run);
    costs.push_back(&cost);
    at = is_last ? done.to : after_step(plan, at);
  }
  std::sort(costs.begin(), costs.end());
  costs.erase(std::unique(costs.begin(), costs.end()), costs.end());
  for (auto* const cost : costs)
    *cost = std::max(*cost * seconds / expected, 1e-12);
}

} // namespace compute::detail
