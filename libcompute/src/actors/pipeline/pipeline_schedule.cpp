#include "actors/pipeline/pipeline_schedule.hpp"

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

/// Places the stages in order. Each has a level, which rises wherever a value has to leave a job.
/// The fusable stages of one level and device form a segment, so no unit waits for itself.
class stage_placer {
public:
  stage_placer(const pipeline_graph& graph, std::shared_ptr<engine> device)
      : result_{graph.values, graph.input_count},
        origins_(graph.values.size()), device_{std::move(device)} {}

  void add_fused(segment::member next, const std::shared_ptr<engine>& device) {
    const auto index = segment_at(level_for(next.stage, device.get()), device);
    for (const auto value : next.stage.inputs)
      import_into(index, value);
    for (const auto value : next.stage.results)
      origins_[value] = {index, !next.trims && result_.values[value].is != port_type::kind::single};
    result_.units[index].fused->members.push_back(std::move(next));
  }

  void add_alone(pipeline_stage stage) {
    convert_inputs(stage);
    levels_.push_back(level_for(stage, nullptr));
    take_from_segments(stage);
    for (const auto value : stage.results)
      origins_[value] = {result_.units.size()};
    result_.units.push_back({std::move(stage)});
  }

  pipeline_schedule finish(pipeline_stage reply) {
    convert_inputs(reply);
    take_from_segments(reply);
    result_.reply = std::move(reply);
    for (auto& next : result_.units)
      if (next.fused)
        next.fused->values = result_.values;
    return std::move(result_);
  }

private:
  struct origin {
    /// Empty for the request.
    std::optional<std::size_t> unit{};
    /// Whether the value is known while its job is planned, and can take any form.
    bool on_plan = false;
    bool exported = false;
  };

  const engine* device_of(const origin& from) const {
    const auto* const fused = from.unit ? &result_.units[*from.unit].fused : nullptr;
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
    for (std::size_t i = 0; i < levels_.size(); ++i)
      if (levels_[i] == level && device_of({i}) == device.get())
        return i;
    levels_.push_back(level);
    result_.units.push_back({{}, segment{device}});
    return levels_.size() - 1;
  }

  std::size_t new_value(const port_type& type) {
    result_.values.push_back(type);
    origins_.emplace_back();
    return origins_.size() - 1;
  }

  /// Has a value's segment, if it has one, give it out as `wanted`. Returns what to wait for.
  std::size_t request_export(std::size_t value, port_type wanted) {
    const auto from = origins_[value];
    if (device_of(from) == nullptr || from.exported)
      return value;
    origins_[value].exported = !from.on_plan;
    const auto given = from.on_plan ? new_value(wanted) : value;
    auto& [stage, fused] = result_.units[*from.unit];
    fused->exports.push_back({value, result_.values[given]});
    stage.results.push_back(given);
    return given;
  }

  void import_into(std::size_t index, std::size_t value) {
    auto& [stage, fused] = result_.units[index];
    if (origins_[value].unit == index ||
        std::any_of(fused->imports.begin(), fused->imports.end(),
                    [&](const auto& known) { return known.value == value; }))
      return;
    auto wanted = result_.values[value];
    wanted.where = {device_of(origins_[value]) == fused->device.get(), wanted.where.image};
    const auto given = request_export(value, wanted);
    fused->imports.push_back({stage.inputs.size(), value, result_.values[given].where.make});
    stage.inputs.push_back(given);
  }

  void take_from_segments(pipeline_stage& stage) {
    for (std::size_t i = 0; i < stage.inputs.size(); ++i)
      stage.inputs[i] = request_export(stage.inputs[i], stage.parameters[i]);
  }

  /// Puts a member that passes the value on before each input that is on the wrong side.
  void convert_inputs(pipeline_stage& stage) {
    for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
      const auto value = stage.inputs[i];
      const auto type = result_.values[value];
      const auto from = origins_[value];
      if (from.on_plan || type.where.resident == stage.parameters[i].where.resident)
        continue;
      stage.inputs[i] = new_value(type);
      const auto device =
          device_of(from) != nullptr ? result_.units[*from.unit].fused->device : device_;
      add_fused({{stage.name, {value}, {type}, {stage.inputs[i]}}, {}}, device);
    }
  }

  pipeline_schedule result_;
  std::vector<origin> origins_;
  std::vector<std::size_t> levels_;
  std::shared_ptr<engine> device_;
};

} // namespace

std::optional<segment> pipeline_schedule::as_one_segment() const {
  if (units.size() != 1 || !units[0].fused || units[0].stage.results != reply.inputs)
    return std::nullopt;
  auto whole = *units[0].fused;
  for (std::size_t i = 0; i < reply.inputs.size(); ++i)
    if (*whole.exports[i].type.name != *reply.parameters[i].name)
      return std::nullopt;
  for (auto& next : whole.imports)
    next.position = next.value;
  return whole;
}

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
