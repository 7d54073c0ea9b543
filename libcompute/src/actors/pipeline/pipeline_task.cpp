// Spawns a pipeline: one actor if it is a single job, and else one for each segment and one to
// lead.

#include "actors/pipeline/pipeline_actor.hpp"
#include "actors/pipeline/pipeline_warm_up.hpp"

namespace compute::detail {

task pipeline_task(pipeline_graph graph, std::shared_ptr<message_adapter> typed,
                   actor_options options) {
  return [graph = std::move(graph), typed = std::move(typed),
          options = std::move(options)](manager_core& core) {
    if (graph.error)
      throw graph.error->within("pipeline");
    if (route_of(options.where) != 0)
      throw failure{errc::unsupported, "pipeline: it is spawned on a device of this machine; its "
                                       "stages may be on groups and nodes"};
    auto schedule = make_schedule(graph, core, core.engine_for(options.where));
    if (schedule.whole)
      return core.spawn(std::move(schedule.whole), typed, options);
    typed->check_types();
    warm_up_units(core.system(), schedule, *typed, options);
    const auto record = std::make_shared<actor_record>("pipeline", core.shared_totals());
    const auto units =
        std::make_shared<const pipeline_units>(core, std::move(schedule), options, record);
    return core.spawn(
        [&](caf::actor_system&) {
          return spawn_pipeline_actor(core, units, typed, options, record);
        },
        {nullptr, nullptr, record});
  };
}

} // namespace compute::detail
