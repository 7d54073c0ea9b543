// The actor of a recording. Neighbouring commands that do not depend on the request are planned
// once, as a `recorded_run`; the others are planned for each request.

#include "actors/manager/manager_core.hpp"
#include "actors/replay/call_planner.hpp"
#include "actors/replay/command_planner.hpp"
#include "actors/shapes.hpp"
#include "engine/plan/repetition.hpp"
#include "engine/queue/recorded_run.hpp"
#include "engine/queue/step_runner.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// A loop of more commands does not hold up the end of its actor or manager.
constexpr std::size_t most_awaited_commands = 1024;

bool wants_native_replay(const std::string& choice, engine& device) {
  const bool supported = driver::command_buffer::is_supported(device.open().context());
  if (choice.empty())
    return supported && !device.quirks().slow_command_buffers;
  if (choice != "native" && choice != "emulated")
    throw failure{
        errc::invalid_argument,
        fmt::format("COMPUTE_REPLAY or compute.replay is '{}', not native or emulated", choice)};
  if (choice == "native" && !supported)
    throw failure{errc::unsupported,
                  fmt::format("native replay needs cl_khr_command_buffer 0.9.0 to 1.x with "
                              "simultaneous use, which '{}' lacks",
                              device.info().name)};
  return choice == "native";
}

class replay_planner final : public planner {
public:
  replay_planner(const recording_state& recorded, std::vector<recorded_result> results, bool native)
      : planner{recorded.device, "replay"}, inputs_{recorded.inputs},
        uses_(inputs_.size(), usage::read), results_{std::move(results)}, rounds_{recorded.rounds},
        flag_{recorded.flag}, is_open_ended_{flag_ ||
                                             rounds_ > most_awaited_commands /
                                                           (recorded.commands.size() + 1)} {
    job_plan fixed_part{owner};
    const auto end_run = [&] {
      if (!fixed_part.steps.empty())
        pieces_.emplace_back(
            std::make_shared<recorded_run>(std::exchange(fixed_part, job_plan{owner}), native));
    };
    const auto add_piece = [&](auto next) {
      for (std::size_t i = 0; i < uses_.size(); ++i)
        uses_[i] = next.changes(i) ? usage::write : uses_[i];
      end_run();
      pieces_.emplace_back(std::move(next));
    };
    for (const auto* const command : recorded.sorted()) {
      if (command->is == recorded_command::kind::call) {
        call_planner next{*command};
        if (job_plan trial{owner}; !takes_inputs(*command))
          next.plan(trial, {}, {});
        add_piece(std::move(next));
      } else if (command_planner next{*command}; !takes_inputs(*command) && is_fixed(next)) {
        next.plan(fixed_part, {}, {});
        // Other work can pass only between two runs.
        if (fixed_part.steps.size() >= (native ? quick_step_count : 8))
          end_run();
      } else {
        add_piece(std::move(next));
      }
    }
    end_run();
  }

  bool can_be_fused() const noexcept override { return false; }

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    std::vector<argument> inputs;
    std::vector<operand> handles;
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      auto& value = request.inputs[i];
      const bool is_scalar = inputs_[i].is == port_type::kind::single;
      handles.push_back({is_scalar ? value.host : host_memory{}, value.resident, value.shape,
                         value.pitch, value.axes});
      inputs.push_back(
          is_scalar ? plan.bytes_value({value.host.data, value.host.bytes})
                    : reads(place_input(plan, std::move(value), inputs_[i].where, uses_[i])));
    }
    const auto count = add_rounds(plan, inputs, handles);
    std::vector<output> outputs;
    for (const auto& [from, type] : results_) {
      if (!from) {
        const host_memory number{count, reinterpret_cast<std::byte*>(count.get()), sizeof *count};
        outputs.push_back({.value = {number}, .awaited = true});
      } else if (from->input) {
        outputs.push_back(give_out(plan, inputs[*from->input].where, handles[*from->input], type));
      } else {
        const auto& captured = from->captured.value;
        outputs.push_back(give_out(plan, plan.use(captured.resident, usage::read), captured, type));
      }
    }
    return outputs;
  }

private:
  /// Tells whether a command without inputs needs neither scratch memory nor a sub-buffer.
  bool is_fixed(const command_planner& command) const {

    job_plan trial{owner};
    command.plan(trial, {}, {});
    for (const auto& next : trial.steps)
      if (const auto* const launch = std::get_if<launch_step>(&next))
        for (const auto& given : launch->arguments)
          if (needs_sub_buffer(trial, given))
            return false;
    return std::all_of(trial.slots.begin(), trial.slots.end(),
                       [](const slot& memory) { return memory.resident != nullptr; });
  }

  void add_round(job_plan& plan, std::span<const argument> inputs,
                 std::span<const operand> handles) const {
    for (const auto& piece : pieces_) {
      if (const auto* const run = std::get_if<std::shared_ptr<recorded_run>>(&piece))
        (*run)->add_to(plan);
      else if (const auto* const call = std::get_if<call_planner>(&piece))
        call->plan(plan, inputs, handles);
      else
        std::get<command_planner>(piece).plan(plan, inputs, handles);
    }
  }

  /// Returns where the number of rounds is once the work has run.
  std::shared_ptr<std::uint64_t> add_rounds(job_plan& plan, std::span<const argument> inputs,
                                            std::span<const operand> handles) const {
    plan.guardable = rounds_ == 1;
    std::optional<region> flag;
    if (flag_)
      plan.zero(flag.emplace(plan.use(*flag_, usage::overwrite)));
    const auto first = plan.steps.size();
    if (rounds_ > 0)
      add_round(plan, inputs, handles);
    if (rounds_ <= 1)
      return std::make_shared<std::uint64_t>(rounds_);
    return repeat_steps(plan, first, rounds_, is_open_ended_, flag);
  }

  static output give_out(job_plan& plan, region memory, operand handle, const port_type& type) {
    handle.host.bytes = memory.bytes;
    conform(handle, type.is, type.element_size);
    memory.bytes = handle.bytes();
    const auto& where = type.where;
    output result{.value = {.shape = handle.shape, .pitch = handle.pitch, .axes = handle.axes}};
    if (!where.resident)
      result.slot = fetch(plan, memory, where);
    else if (handle.resident.root)
      result.value.resident = handle.resident;
    else
      plan.copy(memory, place_output(plan, where, block_kind{plan.slots[memory.slot].kind},
                                     memory.bytes, result));
    if (where.image)
      result.value.pitch = 0;
    return result;
  }

  std::vector<port_type> inputs_;
  std::vector<usage> uses_;
  std::vector<recorded_result> results_;
  std::uint64_t rounds_;
  std::optional<device_memory> flag_;
  bool is_open_ended_;
  std::vector<std::variant<std::shared_ptr<recorded_run>, command_planner, call_planner>> pieces_;
};

} // namespace

task replay_task(const std::shared_ptr<recording_state>& recorded,
                 std::vector<recorded_result> results, std::shared_ptr<message_adapter> typed,
                 actor_options options) {
  // The task may run on another thread, so it gets a copy that is checked here.
  recording_state copy =
      recorded ? *recorded
               : recording_state{.error = failure{errc::invalid_argument, "the replay is empty"}};
  for (auto& result : results) {
    if (result.from && result.from->input && result.from->owner.lock() != recorded && !copy.error)
      copy.error.emplace(errc::invalid_argument, "recording: a result is a port of another");
  }
  return [copy = std::move(copy), results = std::move(results), typed = std::move(typed),
          options = std::move(options)](manager_core& core) mutable {
    if (copy.error)
      throw failure{*copy.error};
    try {
      copy.resolve_calls(core);
      for (const auto& result : results)
        if (result.from && !result.from->input)
          copy.check(*result.from);
      const bool chosen = index_of(options.where) || !copy.device;
      const auto device = core.engine_for(chosen ? options.where : target{copy.device->info()});
      if (copy.device && copy.device != device)
        throw failure{errc::invalid_argument, "it is for another device or manager"};
      copy.device = device;
      const bool native = wants_native_replay(core.options().replay, *device);
      return core.spawn(std::make_shared<replay_planner>(copy, results, native), typed, options);
    } catch (const failure& error) {
      throw error.within("recording");
    }
  };
}

} // namespace compute::detail
