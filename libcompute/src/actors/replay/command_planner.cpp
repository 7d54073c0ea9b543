#include "actors/replay/command_planner.hpp"

#include "actors/kernel/role_checks.hpp"
#include "actors/shapes.hpp"
#include "engine/plan/launch_checks.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

command_planner::command_planner(recorded_command command) : command_{std::move(command)} {
  using kind = recorded_command::kind;
  label_ = command_.is == kind::launch ? fmt::format("kernel '{}'", command_.kernel)
           : command_.is == kind::fill ? "fill"
                                       : "copy";
  try {
    std::vector<role> roles;
    for (const auto& given : command_.operands) {
      if (given.captured.size.function)
        throw failure{errc::invalid_argument, "recorded local memory needs a constant length"};
      if (command_.is != kind::launch && given.captured.request.image)
        throw failure{errc::invalid_argument, "it takes arrays, and no image"};
      roles.push_back(given.captured);
    }
    if (command_.is != kind::launch)
      return;
    kernel_ = std::make_shared<kernel_object>(access::state(command_.code), command_.kernel);
    check_roles(roles, kernel_->info);
    fit_range(*kernel_, command_.range);
    for (auto& given : command_.operands)
      bind_sampler(given.captured, *kernel_);
  } catch (const failure& error) {
    throw error.within(label_);
  }
}

bool takes_inputs(const recorded_command& command) noexcept {
  return std::any_of(command.operands.begin(), command.operands.end(),
                     [](const recorded_operand& given) { return given.input.has_value(); });
}

bool command_planner::is_written(std::size_t position) const noexcept {
  if (kernel_)
    return kernel_->info.parameters[position].writable;
  return position == (command_.is == recorded_command::kind::fill ? 0 : 1);
}

bool command_planner::changes(std::size_t index) const noexcept {
  for (std::size_t i = 0; i < command_.operands.size(); ++i)
    if (command_.operands[i].input == index && is_written(i))
      return true;
  return false;
}

argument command_planner::argument_at(std::size_t position, job_plan& plan,
                                      std::span<const argument> inputs) const {
  const auto& [given, input, owner] = command_.operands[position];
  const bool written = is_written(position);
  if (input)
    return {inputs[*input].is, inputs[*input].where, written};
  if (given.kind == role_kind::local)
    return local_memory(
        checked_multiply(std::get<std::size_t>(*given.size.constant), given.type.size));
  if (!given.request.resident)
    return plan.bytes_value({given.value.host.data, given.value.host.bytes});
  const bool replaced =
      command_.is == recorded_command::kind::fill && given.value.shape.size.empty();
  const auto how = replaced ? usage::overwrite : written ? usage::write : usage::read;
  return {argument::kind::memory, plan.use(given.value.resident, how), written};
}

std::size_t command_planner::bytes_taken(std::size_t position, std::size_t bytes,
                                         std::span<const operand> values) const {
  const auto& [given, input, owner] = command_.operands[position];
  const auto& value = input ? values[*input] : given.value;
  if (given.request.image || value.shape.size.empty())
    return bytes;
  operand matrix{.host = {.bytes = bytes}, .shape = value.shape, .pitch = value.pitch};
  if (kernel_)
    check_shape(matrix, given.type.size);
  else
    conform(matrix, value_layout::array, given.type.size);
  return matrix.bytes();
}

void command_planner::add_steps(job_plan& plan, std::span<const argument> inputs,
                                std::span<const operand> values) const {
  std::vector<argument> arguments;
  arguments.reserve(command_.operands.size());
  for (std::size_t i = 0; i < command_.operands.size(); ++i) {
    auto& given = arguments.emplace_back(argument_at(i, plan, inputs));
    given.where.bytes = bytes_taken(i, given.where.bytes, values);
    if (command_.operands[i].captured.request.image &&
        plan.slots[given.where.slot].kind.image.size.size() !=
            image_dimensions_of(kernel_->info.parameters[i]))
      throw failure{errc::invalid_argument,
                    fmt::format("the image for '{}' is empty or has other dimensions",
                                kernel_->info.parameters[i].name)};
  }
  if (kernel_) {
    plan.launch(kernel_, command_.range, std::move(arguments));
    return;
  }
  const auto first = arguments[0].where;
  const auto second = arguments[1].where;
  if (command_.is == recorded_command::kind::fill) {
    const auto* const value = plan.values.data() + second.offset;
    plan.fill(first, std::vector(value, value + second.bytes));
  } else if (first.bytes <= second.bytes) {
    plan.copy(first, second.part(0, first.bytes));
  } else {
    throw failure{errc::invalid_argument,
                  fmt::format("{} bytes do not fit into {}", first.bytes, second.bytes)};
  }
}

void command_planner::plan(job_plan& plan, std::span<const argument> inputs,
                           std::span<const operand> values) const {
  try {
    add_steps(plan, inputs, values);
  } catch (const failure& error) {
    throw error.within(label_);
  }
}

} // namespace compute::detail
