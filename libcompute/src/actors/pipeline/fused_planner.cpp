#include "actors/pipeline/fused_planner.hpp"

#include "actors/reply_shapes.hpp"
#include "actors/shapes.hpp"
#include "engine/plan/memory_reuse.hpp"

#include <fmt/core.h>

namespace compute::detail {

/// Plans one request.
///
/// Stages exchange operands, so an array in a transient slot is given an allocation for the time
/// of planning. At the end, each slot whose allocation nobody else holds is transient again.
class fused_planner::request_planning {
public:
  request_planning(const fused_planner& fused, job_plan& plan)
      : fused_{fused}, types_{fused.parts_.values}, plan_{plan},
        values_(types_.size()), uses_{fused.uses_} {
    plan.slots.reserve(fused.parts_.imports.size() + 2 * fused.labels_.size());
    plan.steps.reserve(fused.labels_.size());
  }

  std::vector<output> run(request_values& request) {
    const auto& parts = fused_.parts_;
    for (const auto& next : parts.imports)
      values_[next.value].value = std::move(request.inputs[next.position]);
    for (const auto& next : parts.constants)
      values_[next.value].value = next.contents;
    for (std::size_t i = 0; i < parts.members.size(); ++i) {
      try {
        add_member(parts.members[i], fused_.labels_[i]);
      } catch (const failure& error) {
        throw error.within(*fused_.labels_[i]);
      }
    }
    plan_.begin_part(nullptr);
    std::vector<output> results;
    results.reserve(parts.exports.size());
    for (const auto& next : parts.exports)
      results.push_back(give_out(next));
    values_.clear();
    for (const auto index : fresh_)
      release(plan_.slots[index]);
    const auto moved_to = reuse_memory(plan_);
    for (auto& result : results)
      for (auto* index : {&result.slot, &result.count_slot})
        if (*index)
          *index = moved_to[**index];
    return results;
  }

private:
  /// An array that acts as a value, and that a later member still needs.
  struct watched {
    std::size_t value;
    region memory;
    usage before;
  };

  bool acts_as_value(std::size_t index) const { return !types_[index].where.resident; }

  device_memory hold(region memory) {
    auto& holder = plan_.slots[memory.slot];
    if (!holder.resident) {
      holder.resident = std::make_shared<allocation>(plan_.owner, holder.kind, memory.bytes);
      if (holder.source.bytes == 0)
        holder.use = usage::overwrite;
      fresh_.push_back(memory.slot);
    }
    return {holder.resident, 0, memory.bytes};
  }

  static void release(slot& memory) {
    if (memory.resident.use_count() == 1 || memory.source.bytes > 0)
      memory.resident = nullptr;
  }

  void move_to_device(std::size_t index) {
    auto& value = values_[index].value;
    if (value.resident.root)
      return;
    const form on_host{.image = types_[index].where.image};
    const auto memory = place_input(
        plan_, {std::exchange(value.host, {}), {}, value.shape, value.pitch}, on_host, usage::read);
    value.resident = hold(memory);
    value.pitch = on_host.image ? 0 : value.pitch;
  }

  device_memory copy_of(const device_memory& memory) {
    const auto from = plan_.use(memory, usage::read);
    const auto to = plan_.scratch({memory.bytes, memory.root->kind.image});
    plan_.copy(from, to);
    return hold(to);
  }

  operand take(const pipeline_stage& stage, std::size_t position) {
    const auto index = stage.inputs[position];
    const auto& wanted = stage.parameters[position];
    const bool last = --uses_[index] == 0;
    const bool twice = std::count(stage.inputs.begin(), stage.inputs.end(), index) > 1;
    auto& value = values_[index].value;
    if (wanted.is == port_type::kind::single)
      return value;
    if (wanted.where.resident || !last)
      move_to_device(index);
    auto result = last ? std::move(value) : value;
    if (result.resident.root)
      result.host.exclusive = acts_as_value(index) && !twice;
    else if (fused_.containers_[index] != wanted.where.make)
      result.host.exclusive = false;
    conform(result, wanted.is, wanted.element_size);
    return result;
  }

  void add_member(const segment::member& next, const std::shared_ptr<const std::string>& name) {
    const auto& [stage, parts, trims] = next;
    plan_.begin_part(name);
    request_.inputs.clear();
    for (std::size_t i = 0; i < stage.inputs.size(); ++i)
      request_.inputs.push_back(take(stage, i));
    if (!parts.behavior) {
      values_[stage.results[0]].value = std::move(request_.inputs[0]);
      return;
    }
    apply_rules(next);
    const reply_shapes shapes{parts.typed->shapes, request_.inputs};
    const auto first_slot = plan_.slots.size();
    const auto shared = watch(stage);
    const auto first_step = plan_.steps.size();
    auto results = parts.behavior->plan(request_, plan_);
    shapes.apply(results, plan_);
    request_.inputs.clear();
    for (auto i = first_slot; i < plan_.slots.size(); ++i)
      adopt(i, name);
    for (const auto& input : shared)
      preserve(input, first_step);
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto index = stage.results[i];
      if (!trims && types_[index].is != port_type::kind::single && results[i].slot)
        keep_on_device(results[i], types_[index]);
      if (uses_[index] > 0)
        values_[index] = std::move(results[i]);
    }
  }

  void apply_rules(const segment::member& next) {
    try {
      if (next.parts.typed->has_rules())
        next.stage.apply_rules(*next.parts.typed, request_);
    } catch (...) {
      throw current_failure(errc::function_failed).within("a size function");
    }
  }

  /// Notes a slot that a member has added.
  void adopt(std::size_t index, const std::shared_ptr<const std::string>& name) {
    auto& memory = plan_.slots[index];
    if (memory.resident && memory.use == usage::overwrite)
      fresh_.push_back(index);
    name_check(memory, name);
  }

  std::vector<watched> watch(const pipeline_stage& stage) {
    std::vector<watched> shared;
    for (const auto index : stage.inputs) {
      const auto& resident = values_[index].value.resident;
      if (uses_[index] == 0 || !resident.root || !acts_as_value(index))
        continue;
      const auto memory = plan_.use(resident, usage::read);
      shared.push_back({index, memory, std::exchange(plan_.slots[memory.slot].use, usage::read)});
    }
    return shared;
  }

  /// If the member may have changed a value, gives the later members a copy from before its steps.
  void preserve(const watched& input, std::size_t first_step) {
    auto& use = plan_.slots[input.memory.slot].use;
    const bool changed = use > usage::read;
    use = std::max(use, input.before);
    auto& resident = values_[input.value].value.resident;
    if (!changed || resident.root != plan_.slots[input.memory.slot].resident)
      return;
    const auto end = static_cast<std::ptrdiff_t>(plan_.steps.size());
    resident = copy_of(resident);
    auto& steps = plan_.steps;
    std::rotate(steps.begin() + static_cast<std::ptrdiff_t>(first_step), steps.begin() + end,
                steps.end());
  }

  /// Takes back the download of an output.
  void keep_on_device(output& result, const port_type& type) {
    auto& holder = plan_.slots[*result.slot];
    region memory{*result.slot, 0, holder.result.bytes};
    holder.downloads = false;
    holder.result = {};
    if (type.where.image)
      holder.kind = image_block(result.value.shape);
    result.slot.reset();
    result.value.resident = hold(skip_last_copy(plan_, memory));
  }

  output give_out(const segment::outgoing& wanted) {
    const auto index = wanted.value;
    const bool last = --uses_[index] == 0;
    if (values_[index].needs_completion() || wanted.type.is == port_type::kind::single)
      return values_[index];
    move_to_device(index);
    output result{.value = last ? std::move(values_[index].value) : values_[index].value};
    try {
      conform(result.value, wanted.type.is, wanted.type.element_size);
    } catch (const failure& error) {
      throw error.within(fmt::format("stage '{}'", wanted.taker));
    }
    auto& resident = result.value.resident;
    const auto memory = plan_.use(resident, usage::read);
    if (wanted.type.where.resident) {
      if (plan_.slots[memory.slot].source.bytes > 0 || (acts_as_value(index) && !last))
        resident = copy_of(resident);
      return result;
    }
    resident = {};
    if (auto& holder = plan_.slots[memory.slot];
        holder.resident.use_count() == 1 &&
        std::count(fresh_.begin(), fresh_.end(), memory.slot) > 0)
      release(holder);
    result.slot = fetch(plan_, memory, wanted.type.where);
    return result;
  }

  const fused_planner& fused_;
  const std::vector<port_type>& types_;
  job_plan& plan_;
  std::vector<output> values_;
  std::vector<std::size_t> uses_;
  /// The slots whose allocations are new with this work.
  std::vector<std::size_t> fresh_;
  request_values request_;
};

fused_planner::fused_planner(segment parts)
    : planner{parts.device, "pipeline"}, parts_{std::move(parts)}, uses_(parts_.values.size()),
      containers_(parts_.values.size()) {
  for (auto& [stage, known, trims] : parts_.members) {
    labels_.push_back(std::make_shared<const std::string>(fmt::format(
        "stage '{}'{}", stage.name, known.behavior ? ": " + *known.behavior->label : "")));
    for (const auto value : stage.inputs)
      ++uses_[value];
    has_rules_ = has_rules_ || (known.typed && known.typed->has_rules());
    stage.handle = nullptr;
  }
  for (const auto& next : parts_.imports)
    containers_[next.value] = next.container;
  for (const auto& next : parts_.exports)
    ++uses_[next.value];
}

std::shared_ptr<const planner> fused_planner::renewed(manager_core& core) const {
  auto parts = parts_;
  parts.device = core.engine_for(owner->info());
  for (auto& member : parts.members)
    if (auto& behavior = member.parts.behavior)
      behavior = behavior->renewed(core);
  return std::make_shared<fused_planner>(std::move(parts));
}

std::vector<output> fused_planner::plan(request_values& request, job_plan& plan) const {
  return request_planning{*this, plan}.run(request);
}

} // namespace compute::detail
