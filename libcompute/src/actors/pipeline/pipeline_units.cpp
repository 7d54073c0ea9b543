#include "actors/pipeline/pipeline_units.hpp"

#include "actors/device_actor.hpp"
#include "actors/pipeline/operand_adapter.hpp"
#include "actors/request_actor.hpp"

#include <limits>

namespace compute::detail {

namespace {

/// The leading actor bounds what its units get.
constexpr limits unbounded{std::numeric_limits<std::size_t>::max(),
                           std::numeric_limits<std::size_t>::max() / 2};

void call_segment(caller* self, const caf::actor& receiver, operands values,
                  const std::shared_ptr<ticket_state>& control, stage_answer done) {
  const auto shared = std::make_shared<stage_answer>(std::move(done));
  const auto send = [&](auto... more) {
    request(self, receiver, operand_message{std::move(values)}, std::move(more)...)
        .then([shared](operand_message& reply) { (*shared)(std::move(reply.values)); },
              [shared](caf::error& error) { (*shared)(std::move(error)); });
  };
  if (control)
    send(access::make<ticket>(control));
  else
    send();
}

} // namespace

pipeline_units::pipeline_units(manager_core& core, pipeline_schedule schedule,
                               const actor_options& options,
                               const std::shared_ptr<actor_record>& record)
    : schedule_{std::move(schedule)}, functions_(schedule_.units.size()),
      follows_tickets_(functions_.size()) {
  // The pipeline has one share of each device's time, however many segments it has there.
  std::map<const engine*, terms> terms_on;
  for (std::size_t i = 0; i < functions_.size(); ++i) {
    auto& [stage, job] = schedule_.units[i];
    if (stage.function) {
      functions_[i] =
          std::make_shared<host_function>(std::move(stage.function), core.function_threads());
    } else if (job) {
      auto usual =
          terms_on.try_emplace(job->owner.get(), terms_for(options, nullptr)).first->second;
      usual.record = std::make_shared<actor_record>(*job->label, core.shared_totals(), record);
      stage.handle = segments_.emplace_back(spawn_device_actor(
          core, std::move(job), std::make_shared<operand_adapter>(), unbounded, std::move(usual)));
      stage.call = call_segment;
      follows_tickets_[i] = true;
    } else {
      follows_tickets_[i] = stage.takes_ticket && request_actor::behind(stage.handle) != nullptr;
    }
  }
}

void pipeline_units::end_segments() const {
  for (const auto& next : segments_)
    caf::anon_send_exit(next, caf::exit_reason::user_shutdown);
}

} // namespace compute::detail
