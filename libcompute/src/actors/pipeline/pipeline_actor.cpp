#include "actors/pipeline/pipeline_actor.hpp"
#include "actors/manager/manager_core.hpp"
#include "actors/request_actor.hpp"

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

/// A job without steps, which ends once its ticket lets it start.
class ticket_planner final : public planner {
public:
  explicit ticket_planner(std::shared_ptr<engine> device)
      : planner{std::move(device), "pipeline"} {}

  std::vector<output> plan(request_values& request, job_plan&) const override {
    request.ticket->outlasts_job = true;
    return {};
  }
};

struct pipeline_setup {
  pipeline_schedule schedule;
  std::weak_ptr<manager_core> core;
  /// Where requests wait for their tickets.
  target where;
  std::vector<caf::actor> owned;
};

class pipeline_actor final : public request_actor {
public:
  pipeline_actor(caf::actor_config& config, const std::shared_ptr<pipeline_setup>& setup,
                 std::shared_ptr<message_adapter> typed, const limits& bounds,
                 std::shared_ptr<actor_record> record)
      : request_actor{config, std::move(record), std::move(typed), bounds}, setup_{std::move(
                                                                                *setup)},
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

  void on_exit() override {
    waiting_.clear();
    runs_.clear();
    request_actor::on_exit();
    for (const auto& helper : setup_.owned)
      caf::anon_send_exit(helper, caf::exit_reason::user_shutdown);
    setup_ = {};
  }

private:
  /// CAF's bookkeeping slows with each open request, so further ones wait here.
  static constexpr std::size_t max_active = 256;

  /// One request on its way.
  struct run {
    request_ptr request;
    operands values;
    std::vector<std::size_t> uses{};
    std::vector<std::size_t> missing{};
    std::size_t open_units = 0;
    bool active = false;
  };

  report start(const request_ptr& request, request_values&& values) override {
    charge(*request, values);
    const auto id = ++last_id_;
    auto known = values.ticket ? await_ticket(id, *request) : report{};
    runs_.emplace(id, run{request, std::move(values.inputs)});
    if (!values.ticket)
      release(id, {});
    return known;
  }

  /// Has `release` called when the request's ticket lets it start, or fails it.
  report await_ticket(std::uint64_t id, open_request& request) {
    const auto core = setup_.core.lock();
    if (!core)
      throw failure{errc::shut_down, "the manager has shut down"};
    const ticket_planner check{core->engine_for(setup_.where)};
    const auto tell = [this, id, tasks = queue()](report news) {
      tasks->post([this, id, error = std::move(news.error)] { release(id, error); });
    };
    auto admitted = submit(check, {{{}, request.ticket, {}}, tell});
    request.submitted = std::move(admitted.subject);
    flusher_.flush(*check.owner, !admitted.known.gated);
    return std::move(admitted.known);
  }

  void release(std::uint64_t id, const std::optional<failure>& error) {
    if (!runs_.contains(id))
      return; // The actor is ending.
    if (error) {
      end(id, refusal(*error));
      return;
    }
    waiting_.push_back(id);
    start_waiting();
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
        end(id, encode(values, *state.request));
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

    active_ -= state.active ? 1U : 0U;
    finish(*state.request, std::move(outcome));
  }

  pipeline_setup setup_;
  flusher flusher_;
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

caf::actor spawn_pipeline_actor(manager_core& core, pipeline_schedule schedule,
                                std::shared_ptr<message_adapter> typed,
                                const actor_options& options, std::shared_ptr<actor_record> record,
                                std::vector<caf::actor> owned) {
  const auto setup = std::make_shared<pipeline_setup>(
      pipeline_setup{std::move(schedule), core.weak_from_this(), options.where, std::move(owned)});
  return core.system().spawn<pipeline_actor>(setup, std::move(typed), options.bounds,
                                             std::move(record));
}

} // namespace compute::detail
