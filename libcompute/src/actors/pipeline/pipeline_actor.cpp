#include "actors/pipeline/pipeline_actor.hpp"

#include "actors/pipeline/dataflow.hpp"
#include "actors/pipeline/pipeline_units.hpp"
#include "actors/pipeline/ticket_watch.hpp"
#include "actors/request_actor.hpp"

#include <caf/actor_system.hpp>

namespace compute::detail {

namespace {

class pipeline_actor final : public request_actor {
public:
  pipeline_actor(caf::actor_config& config, std::shared_ptr<const pipeline_units> units,
                 std::shared_ptr<message_adapter> typed, const limits& bounds, priority_level usual,
                 std::shared_ptr<actor_record> record)
      : request_actor{config, std::move(record), std::move(typed), bounds, false}, units_{std::move(
                                                                                       units)},
        priority_{usual}, tickets_{this, queue(), [this](std::uint64_t id) { on_ticket(id); }} {}

  const char* name() const override { return "compute.pipeline"; }

  void on_exit() override {
    for (auto& [id, state] : runs_) {
      tickets_.remove(id);
      withdraw_calls(state);
    }
    runs_.clear();
    runs_by_request_.clear();
    request_actor::on_exit();
    units_->end_segments();
    units_ = nullptr;
  }

private:
  /// Values between stages count against no limit, and CAF's bookkeeping slows with each open
  /// request. So only this many requests of one priority are under way, and further ones wait.
  static constexpr std::size_t max_active = 256;

  struct lane {
    std::size_t active = 0;
    /// The requests that wait for a place, in the order in which they came or passed their gates.
    std::list<std::uint64_t> waiting;
  };

  /// A unit that a request is waiting for.
  struct open_call {
    /// The number of the host function's call, or of the request to the actor.
    std::uint64_t number;
    std::shared_ptr<ticket_state> ticket;
  };

  /// One request, until it has been answered and all its calls have ended.
  struct run {
    std::uint64_t id;
    request_ptr request;
    std::shared_ptr<ticket_state> ticket;
    priority_level priority;
    operands inputs;
    bool at_gate = false;
    std::optional<std::list<std::uint64_t>::iterator> in_line{};
    bool has_place = false;
    /// It is set from the request's start until its answer.
    std::unique_ptr<dataflow> flow{};
    /// By unit.
    std::map<std::size_t, open_call> calls{};
  };

  report start(const request_ptr& request, request_values&& values) override {
    const auto& control = values.ticket;
    if (control)
      control->check();
    const bool gated = control && control->gate && control->gate->check_shut();
    charge(*request, values);
    const auto id = ++last_id_;
    const auto level = control ? control->priority.load().level.value_or(priority_) : priority_;
    auto& state =
        runs_.emplace(id, run{id, request, control, level, std::move(values.inputs), gated})
            .first->second;
    if (!gated)
      line_up(state);
    if (control) {
      tickets_.add(id, control);
      if (gated)
        tickets_.await_gate(id);
      review(state);
    }
    start_waiting();
    return {.gated = gated};
  }

  // -- events, after each of which waiting requests may start -----------------------------------

  void on_signal() override {
    queue()->run();
    tickets_.on_signal();
  }

  void on_ticket(std::uint64_t id) {
    review(runs_.at(id));
    start_waiting();
  }

  /// A request that waits for a gate at one of its stages, or is refused there, holds up no other.
  void on_out_of_line(std::uint64_t number) override {
    queue()->post([this, number] {
      const auto known = runs_by_request_.find(number);
      if (known == runs_by_request_.end())
        return;
      auto& state = runs_.at(known->second);
      on_report(*state.request, {.gated = true});
      leave_place(state);
      start_waiting();
    });
  }

  void on_answer(std::uint64_t id, std::size_t unit, caf::expected<operands> results,
                 bool is_refusal) {
    const auto found = runs_.find(id);
    if (found == runs_.end())
      return; // The actor is ending.
    auto& state = found->second;
    const auto [number, part] = std::move(state.calls.extract(unit).mapped());
    if (!units_->function(unit))
      runs_by_request_.erase(number);
    if (!state.flow) {
      end_if_idle(state);
    } else if (!results) {
      answer_with(state, with_stage_name(results.error(), stage(unit).name), is_refusal);
    } else {
      if (part && part->status != ticket_status::queued)
        part->mark_running();
      state.flow->complete(unit, std::move(*results));
      advance(state);
    }
    start_waiting();
  }

  // -- before a request starts ------------------------------------------------------------------

  lane& lane_of(const run& state) { return lanes_.at(static_cast<std::size_t>(state.priority)); }

  void line_up(run& state) {
    auto& waiting = lane_of(state).waiting;
    state.in_line = waiting.insert(waiting.end(), state.id);
  }

  void leave_place(run& state) {
    auto& own = lane_of(state);
    if (const auto place = std::exchange(state.in_line, std::nullopt))
      own.waiting.erase(*place);
    own.active -= std::exchange(state.has_place, false) ? 1U : 0U;
  }

  void start_waiting() {
    for (auto next = lanes_.rbegin(); next != lanes_.rend(); ++next) {
      while (!next->waiting.empty() && next->active < max_active) {
        auto& state = runs_.at(next->waiting.front());
        leave_place(state);
        state.has_place = true;
        ++next->active;
        state.flow = std::make_unique<dataflow>(units_->schedule(), std::move(state.inputs));
        advance(state);
      }
    }
  }

  // -- tickets ----------------------------------------------------------------------------------

  /// Does what a request's ticket asks for now.
  void review(run& state) {
    auto& control = *state.ticket;
    try {
      control.check_running();
      if (state.at_gate && !control.gate->check_shut()) {
        state.at_gate = false;
        line_up(state);
      }
      const bool may_drop = !control.has_started() && may_still_start(state);
      tickets_.set_alarm(state.id, may_drop ? control.deadline() : control.finish_time());
    } catch (const failure& error) {
      withdraw_calls(state);
      answer_with(state, refusal(error), true);
    }
  }

  /// Throws if a request that has not started is to be dropped. Returns false if that is left to
  /// the stages that have it, as only they know whether they have just begun.
  bool may_still_start(run& state) {
    try {
      state.ticket->check();
      return true;
    } catch (const failure&) {
      if (withdraw_calls(state) || state.calls.empty())
        throw;
      return false;
    }
  }

  /// Takes back the calls that wait for host functions, and tells whether there were any.
  bool withdraw_calls(run& state) {
    return std::erase_if(state.calls, [this](const auto& call) {
             const auto& function = units_->function(call.first);
             return function && function->withdraw(call.second.number);
           }) > 0;
  }

  // -- from stage to stage ----------------------------------------------------------------------

  const pipeline_stage& stage(std::size_t unit) const {
    return units_->schedule().units[unit].stage;
  }

  /// Starts the units that have all their inputs, or answers if none is left.
  void advance(run& state) {
    const auto& reply = units_->schedule().reply;
    const auto* current = &reply;
    operands results;
    try {
      while (const auto unit = state.flow->next_ready()) {
        current = &stage(*unit);
        start_unit(state, *unit);
      }
      if (!state.flow->is_complete())
        return;
      if (state.ticket)
        ticket_state::part_of(state.ticket)->start();
      results = state.flow->gather(reply);
    } catch (...) {
      const auto error = current_failure();
      answer_with(state,
                  current->name.empty() ? refusal(error)
                                        : with_stage_name(to_error(error), current->name),
                  true);
      return;
    }
    answer_with(state, encode(results, *state.request), false);
  }

  void start_unit(run& state, std::size_t unit) {
    const auto part = state.ticket ? ticket_state::part_of(state.ticket) : nullptr;
    const auto id = state.id;
    const auto& next = stage(unit);
    auto inputs = state.flow->gather(next);
    if (const auto& function = units_->function(unit)) {
      const auto tell = [this, id, unit, tasks = queue()](caf::expected<operands> results,
                                                          bool was_called) {
        tasks->post([this, id, unit, was_called, results = std::move(results)]() mutable {
          on_answer(id, unit, std::move(results), !was_called);
        });
      };
      const auto number = function->post(state.priority, {std::move(inputs), part, tell});
      state.calls.emplace(unit, open_call{number, part});
      return;
    }
    if (part && !units_->follows_tickets(unit))
      part->start();
    next.call(this, next.handle, std::move(inputs), part,
              [this, id, unit](caf::expected<operands> results) {
                // A stage says that an error is out of line before it sends it.
                if (!results)
                  queue()->run();
                on_answer(id, unit, std::move(results), false);
              });
    state.calls.emplace(unit, open_call{last_request_number(), part});
    runs_by_request_.emplace(last_request_number(), id);
  }

  /// Gives the first answer. The request counts against the limits until its calls have ended.
  void answer_with(run& state, reply_queue::result outcome, bool at_once) {
    state.at_gate = false;
    state.inputs.clear();
    state.flow = nullptr;
    if (state.calls.empty())
      state.request->charge.release();
    settle(*state.request, std::move(outcome), at_once);
    end_if_idle(state);
  }

  void end_if_idle(run& state) {
    if (!state.calls.empty())
      return;
    const auto id = state.id;
    state.request->charge.release();
    leave_place(state);
    tickets_.remove(id);
    runs_.erase(id);
  }

  std::shared_ptr<const pipeline_units> units_;
  priority_level priority_;
  ticket_watch tickets_;
  std::map<std::uint64_t, run> runs_;
  /// One for each priority, from the lowest.
  std::array<lane, 3> lanes_;
  /// The run behind each open request to an actor, by that request's number.
  std::map<std::uint64_t, std::uint64_t> runs_by_request_;
  std::uint64_t last_id_ = 0;
};

} // namespace

caf::actor spawn_pipeline_actor(manager_core& core, std::shared_ptr<const pipeline_units> units,
                                std::shared_ptr<message_adapter> typed,
                                const actor_options& options,
                                std::shared_ptr<actor_record> record) {
  return core.system().spawn<pipeline_actor>(std::move(units), std::move(typed), options.bounds,
                                             options.priority, std::move(record));
}

} // namespace compute::detail
