#include "actors/replay/call_planner.hpp"

#include "actors/reply_shapes.hpp"
#include "actors/shapes.hpp"
#include "engine/plan/step_regions.hpp"

#include <fmt/core.h>

namespace compute::detail {

/// Plans one call.
class call_planner::planning {
public:
  planning(const recorded_command& command, job_plan& plan, std::span<const argument> inputs,
           std::span<const operand> values)
      : command_{command}, plan_{plan}, inputs_{inputs}, values_{values},
        first_slot_{plan.slots.size()}, first_step_{plan.steps.size()} {}

  void run() {
    request_values request;
    const auto parameters = command_.parameters.size();
    for (std::size_t i = 0; i < parameters; ++i) {
      const auto& wanted = command_.parameters[i];
      conform(request.inputs.emplace_back(operand_at(i)), wanted.is, wanted.element_size);
    }
    const reply_shapes shapes{command_.shapes, request.inputs};
    auto results = command_.behavior->plan(request, plan_);
    shapes.apply(results, plan_);
    const bool trims = command_.behavior->trims_outputs();
    const auto destinations = command_.operands.size() - parameters;
    if (const auto needed = results.size() + (trims ? 1 : 0);
        destinations > 0 && destinations != needed)
      throw failure{errc::invalid_argument,
                    fmt::format("it takes {} destinations, not {}", needed, destinations)};
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto memory = keep_on_device(results[i]);
      if (destinations > 0)
        deliver(memory, results[i].value, parameters + i, trims);
    }
    if (trims)
      deliver(count_of(results[0]), {}, command_.operands.size() - 1, false);
    for (const auto index : borrowed_)
      plan_.slots[index].resident = nullptr;
  }

private:
  /// Planners take operands, so an input in a transient slot has an allocation while they plan.
  operand operand_at(std::size_t position) {
    const auto& given = command_.operands[position];
    if (!given.input)
      return given.captured.value;
    auto value = values_[*given.input];
    const auto& [is, where, written] = inputs_[*given.input];
    if (is != argument::kind::memory || value.resident.root)
      return value;
    auto& memory = plan_.slots[where.slot];
    if (!memory.resident) {
      memory.resident = std::make_shared<allocation>(plan_.owner, memory.kind, where.bytes);
      borrowed_.push_back(where.slot);
    }
    value.resident = {memory.resident, 0, where.bytes};
    return value;
  }

  region cancel_download(std::size_t index) {
    auto& memory = plan_.slots[index];
    memory.downloads = false;
    return {index, 0, std::exchange(memory.result, {}).bytes};
  }

  region keep_on_device(const output& result) {
    return result.slot ? cancel_download(*result.slot)
                       : plan_.use(result.value.resident, usage::read);
  }

  region count_of(const output& result) {
    if (result.count_slot)
      return cancel_download(*result.count_slot);
    const auto none = plan_.scratch({sizeof(std::uint64_t)});
    plan_.zero(none);
    return none;
  }

  static void check_destination(region result, const operand& made, const operand& destination,
                                bool trims) {
    if (trims ? destination.bytes() < result.bytes : destination.bytes() != result.bytes)
      throw failure{errc::invalid_argument,
                    fmt::format("a result has {} bytes, and its destination has {}", result.bytes,
                                destination.bytes())};
    if (!has_shape(made) || !has_shape(destination))
      return;
    if (made.axes || destination.axes) {
      if (const auto axes = axes_of(made, 1); axes != axes_of(destination, 1))
        throw failure{errc::invalid_argument,
                      fmt::format("a result has the shape {}, and its destination has {}",
                                  axes_text(axes), axes_text(axes_of(destination, 1)))};
      return;
    }
    const auto& size = made.shape.size;
    if (size != destination.shape.size || std::max(made.pitch, size[0]) != destination.pitch)
      throw failure{
          errc::invalid_argument,
          fmt::format("a result is a matrix of {}x{}, and its destination has another shape",
                      size[1], size[0])};
  }

  void deliver(region result, const operand& made, std::size_t position, bool trims) {
    const auto destination = operand_at(position);
    check_destination(result, made, destination, trims);
    check_shape(destination, command_.operands[position].captured.type.size);
    const auto to = plan_.use(destination.resident, trims ? usage::write : usage::overwrite);
    if (can_redirect(result, to, made))
      redirect(result.slot, to.slot);
    else
      plan_.copy(result, to.part(0, result.bytes));
  }

  std::span<step> steps() const { return std::span{plan_.steps}.subspan(first_step_); }

  /// Tells whether the call's steps can write to `to` in place of the memory of their result.
  bool can_redirect(region result, region to, const operand& made) const {
    const auto& memory = plan_.slots[result.slot];
    // Only the plan and the result hold an allocation that is new with this call.
    const bool is_new =
        result.slot >= first_slot_ && (!memory.resident || (made.resident.root == memory.resident &&
                                                            memory.resident.use_count() == 2));
    bool fits =
        is_new && memory.kind.bytes == to.bytes && to.bytes == plan_.slots[to.slot].resident->size;
    for (auto& next : steps())
      for_each_region(next, [&](region named) {
        fits = fits && named.slot != to.slot && (named.slot != result.slot || named == result);
      });
    return fits;
  }

  void redirect(std::size_t from, std::size_t to) {
    for (auto& next : steps())
      for_each_region(next,
                      [&](region& named) { named.slot = named.slot == from ? to : named.slot; });
    auto& destination = plan_.slots[to];
    destination.host_alignment =
        std::max(destination.host_alignment, plan_.slots[from].host_alignment);
    plan_.slots[from] = {};
    plan_.check_total();
  }

  const recorded_command& command_;
  job_plan& plan_;
  std::span<const argument> inputs_;
  std::span<const operand> values_;
  std::size_t first_slot_;
  std::size_t first_step_;
  std::vector<std::size_t> borrowed_;
};

call_planner::call_planner(recorded_command command) : command_{std::move(command)} {
  if (command_.operands.size() == command_.parameters.size() && !changed_buffer())
    throw failure{errc::invalid_argument, "its result needs a destination"}.within(
        *command_.behavior->label);
}

std::optional<std::size_t> call_planner::changed_buffer() const noexcept {
  const auto changed =
      command_.behavior->built_in.value_or(planner::built_in_facts{}).changed_input;
  return changed && command_.parameters[*changed].where.resident ? changed : std::nullopt;
}

bool call_planner::changes(std::size_t index) const noexcept {
  for (std::size_t i = 0; i < command_.operands.size(); ++i)
    if (command_.operands[i].input == index &&
        (i >= command_.parameters.size() || i == changed_buffer()))
      return true;
  return false;
}

void call_planner::plan(job_plan& plan, std::span<const argument> inputs,
                        std::span<const operand> values) const {
  const auto& label = command_.behavior->label;
  const auto first_slot = plan.slots.size();
  try {
    planning{command_, plan, inputs, values}.run();
  } catch (const failure& error) {
    throw error.within(*label);
  }
  for (auto& memory : std::span{plan.slots}.subspan(first_slot))
    name_check(memory, label);
}

} // namespace compute::detail
