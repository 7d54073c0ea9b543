#include "actors/pipeline/pipeline_schedule.hpp"

#include "actors/pipeline/fused_planner.hpp"

#include <set>

namespace compute::detail {

namespace {

bool is_host_array(const port_type& type) {
  return type.is != port_type::kind::single && !type.where.resident;
}

/// A stage is fused unless the application's code needs its host arrays, which may not exist.
bool is_fusable(const pipeline_stage& stage, const actor_parts& parts) {
  return parts.behavior && parts.typed && parts.behavior->can_be_fused() &&
         parts.typed->is_plain() &&
         (!parts.typed->has_rules() ||
          std::none_of(stage.parameters.begin(), stage.parameters.end(), is_host_array));
}

/// Numbers a segment's values from zero, so that its size does not depend on the other units.
void renumber(segment& part, const std::vector<port_type>& values) {
  std::map<std::size_t, std::size_t> own;
  const auto rename = [&](std::size_t& value) {
    const auto [known, is_new] = own.try_emplace(value, own.size());
    if (is_new)
      part.values.push_back(values[value]);
    value = known->second;
  };
  for (auto& next : part.imports)
    rename(next.value);
  for (auto& next : part.constants)
    rename(next.value);
  for (auto& next : part.members)
    for (auto* const indices : {&next.stage.inputs, &next.stage.results})
      std::for_each(indices->begin(), indices->end(), rename);
  for (auto& next : part.exports)
    rename(next.value);
}

/// Places the stages in order. Each has a level, which rises wherever a value has to leave a job.
/// The fusable stages of one level and device form a segment, so no unit waits for itself.
class stage_placer {
public:
  stage_placer(const pipeline_graph& graph, std::shared_ptr<engine> device)
      : values_{graph.values}, constants_{graph.constants},
        origins_(graph.values.size()), device_{std::move(device)} {
    for (std::size_t i = 0; i < constants_.size(); ++i)
      origins_[constants_[i].value].constant = i;
  }

  void add_fused(segment::member next, const std::shared_ptr<engine>& device) {
    const auto index = segment_at(level_for(next.stage, device.get()), device);
    for (const auto value : next.stage.inputs)
      import_into(index, value, next.stage.name);
    for (const auto value : next.stage.results)
      origins_[value] = {index, !next.trims && values_[value].is != port_type::kind::single};
    units_[index].fused->members.push_back(std::move(next));
  }

  void add_alone(pipeline_stage stage) {
    convert_inputs(stage);
    levels_.push_back(level_for(stage, nullptr));
    take_from_segments(stage);
    for (const auto value : stage.results)
      origins_[value] = {units_.size()};
    units_.push_back({std::move(stage)});
  }

  pipeline_schedule finish(pipeline_stage reply) {
    convert_inputs(reply);
    take_from_segments(reply);
    if (is_one_segment(reply)) {
      auto& whole = *units_[0].fused;
      whole.values = std::move(values_);
      for (auto& next : whole.imports)
        next.position = next.value;
      return {std::make_shared<fused_planner>(std::move(whole))};
    }
    pipeline_schedule result{.values = values_, .reply = std::move(reply), .constants = constants_};
    result.takers.resize(values_.size());
    result.uses.resize(values_.size());
    for (auto& [stage, fused] : units_) {
      for (const auto value : stage.inputs) {
        result.takers[value].push_back(result.units.size());
        ++result.uses[value];
      }
      if (fused)
        renumber(*fused, values_);
      result.units.push_back(
          {std::move(stage), fused ? std::make_shared<fused_planner>(std::move(*fused)) : nullptr});
    }
    for (const auto value : result.reply.inputs)
      ++result.uses[value];
    return result;
  }

private:
  struct draft_unit {
    pipeline_stage stage;
    std::optional<segment> fused{};
  };

  struct origin {
    /// Empty for the request and for a constant.
    std::optional<std::size_t> unit{};
    /// Whether the value is known while its job is planned, and can take any form.
    bool on_plan = false;
    bool exported = false;
    /// Its place among the constants, if it is one.
    std::optional<std::size_t> constant{};
  };

  bool is_one_segment(const pipeline_stage& reply) const {
    if (units_.size() != 1 || !units_[0].fused || units_[0].stage.results != reply.inputs)
      return false;
    for (std::size_t i = 0; i < reply.inputs.size(); ++i)
      if (*units_[0].fused->exports[i].type.name != *reply.parameters[i].name)
        return false;
    return true;
  }

  const engine* device_of(const origin& from) const {
    const auto* const fused = from.unit ? &units_[*from.unit].fused : nullptr;
    return fused != nullptr && *fused ? (*fused)->device.get() : nullptr;
  }

  std::size_t level_for(const pipeline_stage& stage, const engine* device) const {
    std::size_t level = 0;
    for (const auto value : stage.inputs)
      if (const auto& from = origins_[value]; from.unit)
        level = std::max(level, levels_[*from.unit] +
                                    (from.on_plan && device_of(from) == device ? 0U : 1U));
    return level;
  }

  std::size_t segment_at(std::size_t level, const std::shared_ptr<engine>& device) {
    const auto [known, is_new] = segments_.try_emplace({level, device.get()}, units_.size());
    if (is_new) {
      levels_.push_back(level);
      units_.push_back({{}, segment{device}});
    }
    return known->second;
  }

  std::size_t new_value(const port_type& type) {
    values_.push_back(type);
    origins_.emplace_back();
    return origins_.size() - 1;
  }

  /// Has a value's segment, if it has one, give it out as `wanted`. Returns what to wait for.
  std::size_t request_export(std::size_t value, port_type wanted, const std::string& taker) {
    const auto from = origins_[value];
    if (device_of(from) == nullptr || from.exported)
      return value;
    origins_[value].exported = !from.on_plan;
    const auto given = from.on_plan ? new_value(wanted) : value;
    auto& [stage, fused] = units_[*from.unit];
    fused->exports.push_back({value, values_[given], taker});
    stage.results.push_back(given);
    return given;
  }

  void import_into(std::size_t index, std::size_t value, const std::string& taker) {
    auto& [stage, fused] = units_[index];
    if (origins_[value].unit == index || !imported_.emplace(index, value).second)
      return;
    if (const auto constant = origins_[value].constant) {
      fused->constants.push_back(constants_[*constant]);
      return;
    }
    auto wanted = values_[value];
    wanted.where = {device_of(origins_[value]) == fused->device.get(), wanted.where.image};
    const auto given = request_export(value, wanted, taker);
    fused->imports.push_back({stage.inputs.size(), value, values_[given].where.make});
    stage.inputs.push_back(given);
  }

  void take_from_segments(pipeline_stage& stage) {
    for (std::size_t i = 0; i < stage.inputs.size(); ++i)
      stage.inputs[i] = request_export(stage.inputs[i], stage.parameters[i], stage.name);
  }

  /// Puts a member that passes the value on before each input that is on the wrong side.
  void convert_inputs(pipeline_stage& stage) {
    for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
      const auto value = stage.inputs[i];
      const auto type = values_[value];
      const auto from = origins_[value];
      if (from.on_plan || type.where.resident == stage.parameters[i].where.resident)
        continue;
      stage.inputs[i] = new_value(type);
      const auto device = device_of(from) != nullptr ? units_[*from.unit].fused->device : device_;
      add_fused({{stage.name, {value}, {type}, {stage.inputs[i]}}, {}}, device);
    }
  }

  std::vector<port_type> values_;
  std::vector<pipeline_constant> constants_;
  std::vector<draft_unit> units_;
  std::vector<origin> origins_;
  std::vector<std::size_t> levels_;
  /// The unit of each level and device, and each unit with each value that it imports.
  std::map<std::pair<std::size_t, const engine*>, std::size_t> segments_;
  std::set<std::pair<std::size_t, std::size_t>> imported_;
  std::shared_ptr<engine> device_;
};

} // namespace

pipeline_schedule make_schedule(pipeline_graph graph, const manager_core& core,
                                const std::shared_ptr<engine>& device) {
  stage_placer placer{graph, device};
  for (auto& stage : graph.stages) {
    const auto parts = stage.handle ? core.parts_of(stage.handle.address()) : actor_parts{};
    if (is_fusable(stage, parts))
      placer.add_fused({std::move(stage), parts, parts.behavior->trims_outputs()},
                       parts.behavior->owner);
    else
      placer.add_alone(std::move(stage));
  }
  return placer.finish(std::move(graph.reply));
}

} // namespace compute::detail
