#include "engine/plan/extent.hpp"

#include "engine/engine.hpp"
#include "engine/plan/step_regions.hpp"
#include "engine/queue/recorded_run.hpp"
#include "values/checked.hpp"

namespace compute::detail {

namespace {

/// The work items that fill one compute unit of a GPU, roughly.
constexpr std::size_t items_per_unit = 1024;

/// The size that a CPU's driver is taken to give a work group.
constexpr std::size_t usual_group = 64;

constexpr std::size_t many_waves = 8;
constexpr std::size_t many_steps = 16;
constexpr double least_large_size = 65536;

std::size_t units_of(const device& info) {
  return std::max<std::size_t>(info.compute_units, 1);
}

double ratio(std::size_t x, std::size_t y) {
  return static_cast<double>(x) / static_cast<double>(y);
}

double width_of(const launch_step& launch, const device& info) {
  const auto items = checked_product(launch.range.global);
  if (launch.cut && launch.cut->wave > 0)
    return ratio(items, launch.cut->grain * launch.cut->wave);
  if (info.type != device_type::cpu)
    return ratio(items, units_of(info) * items_per_unit);
  const auto group = launch.range.local.empty() ? usual_group : checked_product(launch.range.local);
  return ratio(std::max<std::size_t>(items / group, 1), units_of(info));
}

} // namespace

std::size_t runs_of(const step& any) {
  const auto* const launch = std::get_if<launch_step>(&any);
  if (launch == nullptr || !launch->cut)
    return 1;
  const auto items = launch->range.global[0];
  return items / launch->cut->grain + (items % launch->cut->grain != 0 ? 1 : 0);
}

std::size_t wave_of(const launch_step& launch, const device& info) {
  if (!launch.cut)
    return 1;
  const auto& [grain, wave, by_argument] = *launch.cut;
  if (wave > 0)
    return wave;
  return units_of(info) *
         (info.type == device_type::cpu ? 1 : std::max<std::size_t>(2 * items_per_unit / grain, 1));
}

extent extent_of(const job_plan& plan) {
  const auto& info = plan.owner->info();
  extent result{.can_pause = plan.steps.size() > 1 || plan.loop,
                .is_large = plan.steps.size() > many_steps || plan.loop};
  for (const auto& next : plan.steps) {
    for_each_region(next, [&](region memory) { result.size += static_cast<double>(memory.bytes); });
    // Nothing is known of an application's commands, and a copy leaves room beside it.
    auto width =
        0.5 / static_cast<double>(std::holds_alternative<native_step>(next) ? 1 : units_of(info));
    if (const auto* const launch = std::get_if<launch_step>(&next)) {
      result.size += static_cast<double>(checked_product(launch->range.global));
      width = width_of(*launch, info);
      result.may_use_host = result.may_use_host && !launch->kernel->may_use_atomics;
      if (launch->cut) {
        const auto waves = ratio(runs_of(next), wave_of(*launch, info));
        result.can_pause = result.can_pause || waves > 1;
        result.is_large =
            result.is_large || (waves >= many_waves && result.size >= least_large_size);
      }
    } else if (const auto* const recorded = std::get_if<recorded_step>(&next)) {
      width = recorded->run->width();
      result.may_use_host = false;
    }
    result.is_native = result.is_native || std::holds_alternative<native_step>(next);
    result.width = std::clamp(width, result.width, 1.0);
  }
  return result;
}

} // namespace compute::detail
