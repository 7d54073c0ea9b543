#include "engine/plan/memory_reuse.hpp"
#include "engine/plan/step_regions.hpp"

#include <limits>

namespace compute::detail {

namespace {

constexpr auto never = std::numeric_limits<std::size_t>::max();

bool is_scratch(const slot& memory) {
  return !memory.resident && !memory.transfers();
}

bool can_share(const block_kind& x, const block_kind& y) {
  return x.image == y.image && x.form == y.form && x.bytes / 2 <= y.bytes && y.bytes / 2 <= x.bytes;
}

/// What a loop uses may be needed again in its next turn. Swapped slots share with no other.
void keep_through_loops(job_plan& plan, std::vector<std::size_t>& last_step) {
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    if (const auto* const swap = std::get_if<swap_step>(&plan.steps[i]))
      last_step[swap->from.slot] = last_step[swap->to.slot] = never;
    if (const auto* const jump = std::get_if<jump_step>(&plan.steps[i]))
      for (auto& last : last_step)
        if (last < i &&
            last >= i + static_cast<std::size_t>(std::min<std::ptrdiff_t>(jump->if_set, 0)))
          last = i;
  }
}

} // namespace

std::vector<std::size_t> reuse_memory(job_plan& plan) {
  auto& slots = plan.slots;
  std::vector<std::size_t> last_step(slots.size(), never);
  for (std::size_t i = 0; i < plan.steps.size(); ++i)
    for_each_region(plan.steps[i], [&](region memory) { last_step[memory.slot] = i; });

  keep_through_loops(plan, last_step);

  std::vector<slot> kept;
  std::vector<std::size_t> busy_until;
  kept.reserve(slots.size());
  busy_until.reserve(slots.size());
  std::vector<std::size_t> moved_to(slots.size(), never);
  const auto keep = [&](std::size_t index) {
    moved_to[index] = kept.size();
    busy_until.push_back(is_scratch(slots[index]) ? last_step[index] : never);
    kept.push_back(std::move(slots[index]));
  };
  const auto place = [&](std::size_t index, std::size_t now) {
    for (std::size_t other = 0;
         other < kept.size() && is_scratch(slots[index]) && last_step[index] != never; ++other) {
      if (busy_until[other] < now && can_share(kept[other].kind, slots[index].kind)) {
        kept[other].kind.bytes = std::max(kept[other].kind.bytes, slots[index].kind.bytes);
        busy_until[other] = last_step[index];
        moved_to[index] = other;
        return;
      }
    }
    keep(index);
  };
  for (std::size_t i = 0; i < plan.steps.size(); ++i)
    for_each_region(plan.steps[i], [&](region& memory) {
      if (moved_to[memory.slot] == never)
        place(memory.slot, i);
      memory.slot = moved_to[memory.slot];
    });
  for (std::size_t i = 0; i < slots.size(); ++i)
    if (moved_to[i] == never && (slots[i].resident || slots[i].downloads))
      keep(i);
  slots = std::move(kept);
  plan.check_total();
  return moved_to;
}

region skip_last_copy(job_plan& plan, region memory) {
  auto& steps = plan.steps;
  const auto found = std::find_if(steps.rbegin(), steps.rend(),
                                  [&](step& next) { return names_slot(next, memory.slot); });
  const auto* const copy = found != steps.rend() ? std::get_if<copy_step>(&*found) : nullptr;
  if (copy == nullptr || copy->to != memory || copy->from.offset != 0)
    return memory;
  const auto original = copy->from;
  const auto& holder = plan.slots[original.slot];
  if (holder.downloads || holder.resident.use_count() > 1 ||
      holder.kind.image != plan.slots[memory.slot].kind.image ||
      std::any_of(steps.rbegin(), found,
                  [&](step& next) { return names_slot(next, original.slot); }))
    return memory;
  steps.erase(std::next(found).base());
  return original;
}

} // namespace compute::detail
