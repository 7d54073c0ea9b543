// Spawns a pipeline: one actor if it is a single job, and else one for each unit and one to lead.

#include "actors/device_actor.hpp"
#include "actors/pipeline/pipeline_actor.hpp"

#include <caf/actor_system.hpp>

#include <limits>

namespace compute::detail {

namespace {

/// The leading actor bounds what its units get.
constexpr limits unbounded{std::numeric_limits<std::size_t>::max(),
                           std::numeric_limits<std::size_t>::max() / 2};

class operand_adapter final : public message_adapter {
public:
  operand_adapter() : message_adapter{{&typeid(operand_message)}, {}} {}

  void check_types() const override {}

  bool accepts(const caf::message& message) const override {
    return message.match_elements<operand_message>();
  }

  caf::error decode(caf::message& message, request_values& result) override {
    result.inputs = std::move(message.get_mutable_as<operand_message>(0).values);

    return {};
  }

  caf::expected<caf::message> encode(std::span<operand> outputs, const caf::message&) override {
    return caf::make_message(
        operand_message{{std::move_iterator{outputs.begin()}, std::move_iterator{outputs.end()}}});
  }
};

/// A host function has a thread of its own, so that it may take long or block.
caf::actor spawn_function(caf::actor_system& system,
                          std::function<caf::expected<operands>(operands)> function) {
  const auto behave = [](const decltype(function)& call) -> caf::behavior {
    return {[call](operand_message& contents) -> caf::result<operand_message> {
      try {
        auto results = call(std::move(contents.values));
        if (!results)
          return std::move(results.error());
        return operand_message{std::move(*results)};
      } catch (...) {
        return to_error(current_failure(errc::function_failed));
      }
    }};
  };
  return system.spawn<caf::detached>(behave, std::move(function));
}

caf::actor spawn_units(manager_core& core, pipeline_schedule schedule,
                       const std::shared_ptr<message_adapter>& typed, const actor_options& options,
                       const std::shared_ptr<actor_record>& record) {
  auto& system = core.system();
  std::vector<caf::actor> owned;
  const auto spawn_job = [&](std::shared_ptr<const planner> behavior) {
    auto usual =
        terms_for(options, std::make_shared<actor_record>(*behavior->label, core.shared_totals()));
    return spawn_device_actor(core, std::move(behavior), std::make_shared<operand_adapter>(),
                              unbounded, std::move(usual));
  };
  for (auto& [stage, fused] : schedule.units) {
    if (stage.handle)
      continue;
    stage.handle = fused ? spawn_job(std::make_shared<fused_planner>(std::move(*fused)))
                         : spawn_function(system, std::move(stage.function));
    stage.call = [](caller* self, const caf::actor& receiver, operands values, stage_answer done) {
      send_operands(self, receiver, {std::move(values)}, std::move(done));
    };
    owned.push_back(stage.handle);
  }
  return spawn_pipeline_actor(core, std::move(schedule), typed, options, record, std::move(owned));
}

} // namespace

task pipeline_task(pipeline_graph graph, std::shared_ptr<message_adapter> typed,
                   actor_options options) {
  return [graph = std::move(graph), typed = std::move(typed), options](manager_core& core) {
    if (graph.error)
      throw graph.error->within("pipeline");
    if (route_of(options.where) != 0)
      throw failure{errc::unsupported, "pipeline: it is spawned on a device of this machine; its "
                                       "stages may be on groups and nodes"};
    const auto device = core.engine_for(options.where);
    auto schedule = make_schedule(graph, core, device);
    if (auto whole = schedule.as_one_segment())
      return core.spawn(std::make_shared<fused_planner>(std::move(*whole)), typed, options);
    typed->check_types();
    const auto record = std::make_shared<actor_record>("pipeline", core.shared_totals());
    return core.spawn(
        [&](caf::actor_system&) {
          return spawn_units(core, std::move(schedule), typed, options, record);
        },
        {nullptr, nullptr, record});
  };
}

} // namespace compute::detail
