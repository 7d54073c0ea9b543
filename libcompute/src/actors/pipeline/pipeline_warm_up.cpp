#include "actors/pipeline/pipeline_warm_up.hpp"

#include "actors/pipeline/dataflow.hpp"
#include "actors/pipeline/host_function.hpp"
#include "actors/warm_up.hpp"

#include <caf/actor_system.hpp>

#include <future>

namespace compute::detail {

namespace {

/// Runs a segment, and waits for its job also if the answer comes on admission.
operands run_segment(const planner& behavior, const terms& usual, operands inputs) {
  const auto ended = std::make_shared<std::promise<report>>();
  auto last = ended->get_future();
  const auto tell = [ended](report news) {
    if (news.ends)
      ended->set_value(std::move(news));
  };
  auto first =
      submit(behavior, {.values = {std::move(inputs), {}, {}}, .tell = tell, .on = &usual});
  behavior.owner->flush();
  auto news = last.get();
  if (news.error)
    throw failure{*news.error};
  return std::move(first.known.answers ? first.known.outputs : news.outputs);
}

/// Sends one request to a stage's actor, and ends with the answer.
class stage_caller final : public caller {
public:
  using result = std::promise<caf::expected<operands>>;

  stage_caller(caf::actor_config& config, const pipeline_stage* stage, operands inputs,
               std::shared_ptr<result> answer)
      : caller{config}, stage_{stage}, inputs_{std::move(inputs)}, answer_{std::move(answer)} {}

  caf::behavior make_behavior() override {
    stage_->call(this, stage_->handle, std::move(inputs_), nullptr,
                 [this](caf::expected<operands> results) {
                   answer_->set_value(std::move(results));
                   quit();
                 });
    return {};
  }

private:
  const pipeline_stage* stage_;
  operands inputs_;
  std::shared_ptr<result> answer_;
};

operands run_stage(caf::actor_system& system, const pipeline_stage& stage, operands inputs) {
  const auto ask = [&] {
    const auto answer = std::make_shared<stage_caller::result>();
    auto results = answer->get_future();
    system.spawn<stage_caller>(&stage, std::move(inputs), answer);
    return results.get();
  };
  auto results = stage.function ? call_function(stage.function, std::move(inputs)) : ask();
  if (!results)
    throw failure_of(results.error()).within("stage '" + stage.name + "'");
  return std::move(*results);
}

} // namespace

void warm_up_units(caf::actor_system& system, const pipeline_schedule& schedule,
                   message_adapter& typed, const actor_options& options) try {
  auto usual = terms_for(options, nullptr);
  if (usual.batching)
    usual.batching->wait = {};
  run_examples(typed, options.examples, [&](submission example) {
    dataflow flow{schedule, std::move(example.values.inputs)};
    while (const auto unit = flow.next_ready()) {
      const auto& [stage, job] = schedule.units[*unit];
      auto inputs = flow.gather(stage);
      flow.complete(*unit, job ? run_segment(*job, usual, std::move(inputs))
                               : run_stage(system, stage, std::move(inputs)));
    }
    example.tell({.answers = true, .ends = true});
  });
} catch (const failure& error) {
  throw error.within("pipeline");
}

} // namespace compute::detail
