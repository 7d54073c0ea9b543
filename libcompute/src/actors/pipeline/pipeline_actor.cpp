#include "actors/pipeline/pipeline_actor.hpp"

#include "actors/reply_queue.hpp"

#include <caf/actor_system.hpp>

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// Puts a host array into the container that is wanted, unless it is there and may be given away.
void repack(operand& value, const port_type& given, const port_type& wanted) {
  drop_shape(value, wanted);
  const auto make = wanted.where.make;
  if (wanted.is == port_type::kind::single || wanted.where.resident ||
      (make == given.where.make && (make == nullptr || value.host.exclusive)))
    return;
  auto copy = make != nullptr ? make(value.host.bytes) : allocate_host(value.host.bytes, {});
  std::copy_n(value.host.data, value.host.bytes, copy.data);
  value.host = std::move(copy);
}

/// Segments name their members themselves, and have no name.
caf::error with_stage_name(const caf::error& error, const std::string& name) {
  if (name.empty())
    return error;
  const auto code = code_of(error);
  auto text = compute::to_string(error);
  text.erase(0, code ? std::min(text.size(), to_string(*code).size() + 2) : 0);
  return make_error(code.value_or(errc::function_failed),
                    fmt::format("pipeline: stage '{}': {}", name, text));
}

struct pipeline_setup {
  pipeline_schedule schedule;
  std::shared_ptr<message_adapter> typed;
  limits bounds;
  std::shared_ptr<counters> totals;
  caf::actor ticket_check;
  std::vector<caf::actor> owned;
};

class pipeline_actor final : public caller {
public:
  pipeline_actor(caf::actor_config& config, const std::shared_ptr<pipeline_setup>& setup)
      : caller{config}, setup_{std::move(*setup)}, load_{setup_.bounds}, replies_{setup_.totals},
        takers_(setup_.schedule.values.size()), uses_(takers_.size()) {
    const auto& units = setup_.schedule.units;
    for (std::size_t i = 0; i < units.size(); ++i) {
      // One more than its inputs, so that a unit without any waits for the start too.
      missing_.push_back(units[i].stage.inputs.size() + 1);
      for (const auto value : units[i].stage.inputs) {
        takers_[value].push_back(i);
        ++uses_[value];
      }
    }
    for (const auto value : setup_.schedule.reply.inputs)
      ++uses_[value];
  }

  const char* name() const override { return "compute.pipeline"; }

  caf::behavior make_behavior() override {
    return catch_all(this, [this](caf::message& message, caf::response_promise& promise) {
      try {
        on_request(message, promise);
      } catch (...) {
        replies_.answer(promise, to_error(current_failure().within("pipeline")));
      }
    });
  }

  void on_exit() override {
    waiting_.clear();
    while (!runs_.empty())
      end(runs_.begin()->first, make_error(errc::shut_down, "pipeline: the actor has ended"));
    for (const auto& helper : setup_.owned)
      caf::anon_send_exit(helper, caf::exit_reason::user_shutdown);
    setup_ = {};
  }

private:
  /// CAF's bookkeeping slows with each open request, so further ones wait here.
  static constexpr std::size_t max_active = 256;

  /// One request on its way.
  struct run {
    reply_queue::place reply;
    std::size_t bytes;
    operands values;
    std::vector<std::size_t> uses{};
    std::vector<std::size_t> missing{};
    std::size_t open_units = 0;
    bool active = false;
    /// Set once the ticket has let the request pass.
    std::shared_ptr<ticket_state> ticket{};
  };

  void on_request(caf::message& message, caf::response_promise& promise) {
    if (!setup_.typed->accepts(message))
      throw setup_.typed->unexpected(message);
    request_values request;
    std::ignore = setup_.typed->decode(message, request); // Only a mapping can refuse.
    std::size_t bytes = 0;
    for (const auto& value : request.inputs)
      bytes += value.host.bytes;
    load_.add(bytes);
    const auto& ticket = request.ticket;
    const auto id = ++last_id_;
    const auto reply = replies_.open(std::move(promise), !ticket || !ticket->gate);
    runs_.emplace(id, run{reply, bytes, std::move(request.inputs)});
    if (!ticket) {
      waiting_.push_back(id);
      start_waiting();
      return;
    }
    send_operands(this, setup_.ticket_check, {{}, ticket},
                  [this, id, ticket](caf::expected<operands> passed) {
                    if (!passed) {
                      end(id, std::move(passed.error()));
                      return;
                    }
                    runs_.at(id).ticket = ticket;
                    waiting_.push_back(id);
                    start_waiting();
                  });
  }

  void start_waiting() {
    while (!waiting_.empty() && active_ < max_active) {
      const auto id = waiting_.front();
      waiting_.pop_front();
      ++active_;
      auto& state = runs_.at(id);
      auto inputs = std::exchange(state.values, operands(uses_.size()));
      state.active = true;
      state.uses = uses_;
      state.missing = missing_;
      state.open_units = missing_.size();
      for (std::size_t i = 0; i < inputs.size(); ++i)
        store(state, i, std::move(inputs[i]));
      for (auto& count : state.missing)
        --count;
      advance(id, state);
    }
  }

  void store(run& state, std::size_t index, operand value) {
    value.host.exclusive = value.host.exclusive && uses_[index] == 1;
    if (uses_[index] > 0)
      state.values[index] = std::move(value);
    for (const auto taker : takers_[index])
      --state.missing[taker];
  }

  operands gather(run& state, const pipeline_stage& stage) const {
    operands values;
    for (std::size_t i = 0; i < stage.inputs.size(); ++i) {
      const auto index = stage.inputs[i];
      auto& value = state.values[index];
      values.push_back(--state.uses[index] == 0 ? std::move(value) : value);
      if (i < stage.parameters.size())
        repack(values.back(), setup_.schedule.values[index], stage.parameters[i]);
    }
    return values;
  }

  /// Starts the units that have all their inputs, or answers if none is left.
  void advance(std::uint64_t id, run& state) {
    const auto* current = &setup_.schedule.reply;
    try {
      if (state.open_units == 0) {
        auto values = gather(state, *current);
        end(id, setup_.typed->encode(values, {}));
        return;
      }
      for (std::size_t i = 0; i < missing_.size(); ++i) {
        if (state.missing[i] != 0)
          continue;
        state.missing[i] = 1;
        current = &setup_.schedule.units[i].stage;
        current->call(this, current->handle, gather(state, *current),
                      [this, id, current](caf::expected<operands> results) {
                        on_answer(id, *current, std::move(results));
                        start_waiting();
                      });
      }
    } catch (...) {
      end(id, with_stage_name(to_error(current_failure()), current->name));
    }
  }

  void on_answer(std::uint64_t id, const pipeline_stage& stage, caf::expected<operands> results) {
    const auto found = runs_.find(id);
    if (found == runs_.end())
      return; // Another branch has failed.
    if (!results) {
      end(id, with_stage_name(results.error(), stage.name));
      return;
    }
    for (std::size_t i = 0; i < stage.results.size(); ++i)
      store(found->second, stage.results[i], std::move((*results)[i]));
    --found->second.open_units;
    advance(id, found->second);
  }

  void end(std::uint64_t id, reply_queue::result outcome) {
    const auto ended = runs_.extract(id);
    const auto& state = ended.mapped();
    load_.remove(state.bytes);
    active_ -= state.active ? 1U : 0U;
    if (state.ticket)
      state.ticket->status = outcome ? ticket_status::complete : ticket_status::failed;
    replies_.close(state.reply, std::move(outcome));
  }

  pipeline_setup setup_;
  load_gauge load_;
  reply_queue replies_;
  /// For each value, the units that take it, and how often anything does.
  std::vector<std::vector<std::size_t>> takers_;
  std::vector<std::size_t> uses_;
  std::vector<std::size_t> missing_;
  std::map<std::uint64_t, run> runs_;
  std::deque<std::uint64_t> waiting_;
  std::size_t active_ = 0;
  std::uint64_t last_id_ = 0;
};

} // namespace

void send_operands(caller* self, const caf::actor& receiver, operand_message contents,
                   stage_answer done) {
  const auto shared = std::make_shared<stage_answer>(std::move(done));
  request(self, receiver, std::move(contents))
      .then([shared](operand_message& reply) { (*shared)(std::move(reply.values)); },
            [shared](caf::error& error) { (*shared)(std::move(error)); });
}

caf::actor spawn_pipeline_actor(caf::actor_system& system, pipeline_schedule schedule,
                                std::shared_ptr<message_adapter> typed, const limits& bounds,
                                std::shared_ptr<counters> totals, caf::actor ticket_check,
                                std::vector<caf::actor> owned) {
  return system.spawn<pipeline_actor>(std::make_shared<pipeline_setup>(
      pipeline_setup{std::move(schedule), std::move(typed), bounds, std::move(totals),
                     std::move(ticket_check), std::move(owned)}));
}

} // namespace compute::detail
