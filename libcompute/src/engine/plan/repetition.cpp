#include "engine/plan/repetition.hpp"

#include <algorithm>

namespace compute::detail {

namespace {

/// Moves the steps that `is_chosen` out of `steps`.
template <class Predicate>
std::vector<step> extract(std::vector<step>& steps, Predicate is_chosen) {
  std::vector<step> chosen;
  std::copy_if(steps.begin(), steps.end(), std::back_inserter(chosen), is_chosen);
  std::erase_if(steps, is_chosen);
  return chosen;
}

} // namespace

std::shared_ptr<std::uint64_t> repeat_steps(job_plan& plan, std::size_t first, std::uint64_t rounds,
                                            bool is_open_ended, std::optional<region> flag) {
  auto& steps = plan.steps;
  std::vector round(steps.begin() + static_cast<std::ptrdiff_t>(first), steps.end());
  steps.resize(first);
  const auto checks = extract(round, [&](const step& next) {
    const auto* const copy = std::get_if<copy_step>(&next);
    return copy != nullptr && plan.slots[copy->to.slot].check;
  });
  const auto zeros = extract(round, [&](const step& next) {
    const auto* const fill = std::get_if<fill_step>(&next);
    return fill != nullptr && std::any_of(checks.begin(), checks.end(), [&](const step& check) {
             return std::get<copy_step>(check).from == fill->to;
           });
  });
  const auto append = [&](const std::vector<step>& more) {
    steps.insert(steps.end(), more.begin(), more.end());
  };
  append(zeros);
  if (!round.empty())
    plan.loop = repetition{steps.size(), steps.size() + round.size(), rounds, is_open_ended, flag};
  append(round);
  append(checks);
  return plan.loop ? plan.loop->done : std::make_shared<std::uint64_t>(rounds);
}

} // namespace compute::detail
