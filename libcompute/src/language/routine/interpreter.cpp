#include "language/routine/interpreter.hpp"

#include "language/routine/arithmetic.hpp"

#include <algorithm>

namespace compute::detail::lang {

interpreter::interpreter(const routine& code, std::vector<bound_value> bound)
    : code_{code}, bound_{std::move(bound)}, initial_(code.variables.size() + code.inputs.size()) {
  for (std::size_t i = 0; i < code.variables.size(); ++i) {
    if (const auto& next = code.variables[i]; next.bound_to && !next.is_array) {
      const auto& given = bound_[*next.bound_to];
      initial_[i] = load_as(next.held, given.stored, given.bytes.data());
    }
  }
  compile(code.body, nullptr);
  if (!code.result.empty())
    result_ = compile(code.result);
  constexpr std::size_t cached_cells = 16'384;
  if (!code.branches)
    width_ = std::clamp<std::size_t>(cached_cells / (initial_.size() + 1), 1, 128);
  for (const auto& value : initial_)
    registers_.insert(registers_.end(), width_, value);
}

std::size_t interpreter::compile(const formula& value) {
  std::vector<std::size_t> places;
  for (const auto& step : value) {
    if (step.code == op::variable || step.code == op::input) {
      places.push_back(step.subject + (step.code == op::input ? code_.variables.size() : 0));
      continue;
    }
    places.push_back(initial_.size());
    initial_.push_back(step.value);
    if (step.code == op::constant)
      continue;
    command next{step.code == op::element ? kind::gather : kind::compute, places.back(), {}, &step};
    for (std::size_t i = 0; i < step.arity; ++i)
      next.operands[i] = places[step.operands[i]];
    commands_.push_back(next);
  }
  return places.back();
}

/// Returns the place of a new jump, whose target is yet to be set.
std::size_t interpreter::add_jump(const formula* unless) {
  commands_.push_back(unless != nullptr ? command{kind::jump_unless, 0, {compile(*unless)}}
                                        : command{kind::jump});
  return commands_.size() - 1;
}

void interpreter::compile(const std::vector<action>& actions, open_loop* loop) {
  const auto land = [&](std::size_t jump) { commands_[jump].target = commands_.size(); };
  for (const auto& next : actions) {
    if (next.code == op::assign) {
      commands_.push_back({kind::copy, next.target, {compile(next.value)}});
    } else if (next.code == op::branch) {
      const auto to_otherwise = add_jump(&next.value);
      compile(next.body, loop);
      const auto to_end = add_jump(nullptr);
      land(to_otherwise);
      compile(next.otherwise, loop);
      land(to_end);
    } else if (next.code == op::loop) {
      open_loop inner{commands_.size(), {}};
      inner.exits.push_back(add_jump(&next.value));
      commands_.push_back({kind::count_step});
      compile(next.body, &inner);
      commands_.push_back({kind::jump, inner.start});
      std::for_each(inner.exits.begin(), inner.exits.end(), land);
    } else if (next.code == op::leave) {
      loop->exits.push_back(add_jump(nullptr));
    } else {
      commands_.push_back({kind::jump, loop->start});
    }
  }
}

void interpreter::run_commands(std::size_t count) {
  std::uint64_t steps = 0;
  for (std::size_t place = 0; place < commands_.size();) {
    const auto& [does, target, operands, step] = commands_[place++];
    switch (does) {
    case kind::compute:
      execute(*step, {values_of(operands[0]), values_of(operands[1]), values_of(operands[2])},
              values_of(target), count);
      break;
    case kind::gather: {
      const auto& [stored, bytes] = bound_[*code_.variables[step->subject].bound_to];
      const auto size = storage_of(stored).size;
      for (std::size_t i = 0; i < count; ++i) {
        const auto given = values_of(operands[0])[i].whole;
        auto index = static_cast<std::size_t>(given);
        index += step->check != 0 && given < 0 ? bytes.size() / size : 0;
        if (step->check != 0 && index >= bytes.size() / size)
          throw index_fault{step->check, given};
        values_of(target)[i] =
            index < bytes.size() / size ? load_as(stored, stored, &bytes[index * size]) : cell{};
      }
      break;
    }
    case kind::copy:
      for (std::size_t i = 0; i < count; ++i)
        values_of(target)[i] = values_of(operands[0])[i];
      break;
    case kind::jump:
      place = target;
      break;
    case kind::jump_unless:
      place = values_of(operands[0])->whole != 0 ? place : target;
      break;
    case kind::count_step:
      if (steps++ == code_.options.step_limit)
        throw_too_many_steps(code_.options.step_limit);
      break;
    }
  }
}

void interpreter::run(std::span<const std::byte* const> inputs, std::byte* results,
                      std::size_t count) {
  const auto variables = code_.variables.size();
  for (std::size_t done = 0; done < count; done += width_) {
    const auto part = std::min(width_, count - done);
    for (std::size_t i = 0; i < variables; ++i)
      std::fill_n(values_of(i), part, initial_[i]);
    for (std::size_t i = 0; i < code_.inputs.size(); ++i)
      load(code_.inputs[i], inputs[i] + done * storage_of(code_.inputs[i]).size,
           values_of(variables + i), part);
    run_commands(part);
    if (!code_.result.empty())
      store(code_.result_type(), values_of(result_),
            results + done * storage_of(code_.result_type()).size, part);
  }
}

} // namespace compute::detail::lang
