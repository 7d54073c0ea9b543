#include "algorithms/script/compiled_script.hpp"

#include "language/builtins.hpp"

#include <fmt/core.h>

namespace compute::detail::script {

namespace {

/// As `checked_index` in teams.cl leaves it.
struct script_status {
  std::uint32_t has_stopped;
  std::uint32_t site;
  std::int64_t index;
  std::int64_t place;
};

/// A CPU's vector of these can take another way for all lanes because of one.
bool depends_on_neighbours(const node& own) {
  if (own.kind != node_kind::compute || own.step.code != lang::op::builtin)
    return false;
  const auto name = lang::builtins()[own.step.subject].name;
  return name == "sin" || name == "cos" || name == "tan";
}

std::pair<std::size_t, std::size_t> bytes_of_arguments(const launch_step& launch) {
  std::pair<std::size_t, std::size_t> bytes;
  for (auto next = launch.arguments.begin(); next != launch.arguments.end(); ++next) {
    const auto is_same = [&](const argument& other) {
      return other.is == argument::kind::memory && other.where == next->where;
    };
    if (next->is == argument::kind::memory && std::none_of(launch.arguments.begin(), next, is_same))
      (next->written ? bytes.second : bytes.first) += next->where.bytes;
  }
  return bytes;
}

} // namespace

compiled_script::compiled_script(program_builder& builder,
                                 std::shared_ptr<const lang::graph> script)
    : code{std::move(script)}, fused_{*code}, for_gpu_{builder.kernels != strategy::cpu} {
  const auto uses_double = [&](const node& own) {
    return own.is_live &&
           (own.of == expr::type::float64 ||
            (own.kind == node_kind::routine && code->routines[own.subject].uses_double));
  };
  if (std::any_of(code->nodes.begin(), code->nodes.end(), uses_double))
    builder.require(element_type_of<double>);
  source_parts source;
  std::map<std::size_t, std::vector<written_kernel>> written;
  std::set<expr::type> types;
  std::optional<expr::type> finished;
  for (std::size_t i = 0; i < fused_.stages.size(); ++i) {
    const auto& [block, group, apart, releases] = fused_.stages[i];
    if (!apart)
      written.emplace(i, write_kernels(*code, fused_, group, builder, source));
    else if ((*code)[*apart].kind == node_kind::product)
      types.insert((*code)[*apart].of);
    if (apart && !group.tasks.empty())
      finished = (*code)[*apart].of;
  }
  for (const auto of : types) {
    if (of == finished)
      continue;
    source_parts own_source;
    auto own = builder;
    products_.try_emplace(of, *code, fused_, own, of, own_source)
        .first->second.build(*code, own, own_source);
  }
  lines_.emplace(*code, fused_, builder);
  // Each program has a cost of its own, so products that are generated code anyway share this one.
  if (finished)
    products_.try_emplace(*finished, *code, fused_, builder, *finished, source)
        .first->second.build(*code, builder, source);
  else if (!source.empty() || !lines_->empty())
    source.write_to(builder, *code);
  else
    return;
  const auto program = builder.build();
  lines_->load(program);
  for (auto& [index, kernels] : written) {
    has_status_ = has_status_ || kernels.back().form.given.has_status;
    kernels_.try_emplace(index, std::move(kernels), program, for_gpu_);
  }
}

void compiled_script::plan_stage(workspace& space, std::size_t index) const {
  const auto& next = fused_.stages[index];
  if (!next.apart)
    kernels_.at(index).plan(space, next.group);
  else if (const auto& own = (*code)[*next.apart]; own.kind == node_kind::product)
    products_.at(own.of).plan(space, next, lines_.value());
  else if (own.kind != node_kind::concat)
    lines_.value().plan(space, *next.apart);
  for (const auto id : next.releases)
    if (space.arrays[id])
      space.arrays[id]->lease = nullptr;
}

void compiled_script::plan_blocks(workspace& space) const {
  auto& steps = space.plan.steps;
  // A cell has two slots. Its next value is written to the second, and then they are swapped.
  std::map<std::size_t, std::pair<region, region>> cells;
  for (const auto& next : code->blocks) {
    for (const auto& [cell, stored] : next.updates) {
      if (const block_kind kind{space.bytes_of(stored)}; !cells.contains(cell))
        cells[cell] = {space.plan.scratch(kind), space.plan.scratch(kind)};
      space.arrays[stored] = {cells[cell].second, lang::layout::tight(space.sizes.shapes[stored])};
    }
  }
  for (node_id id = 0; id < code->nodes.size(); ++id)
    if (const auto& own = (*code)[id]; own.kind == node_kind::carried && own.is_live)
      space.arrays[id] = {cells.at(own.subject).first, lang::layout::tight(space.sizes.shapes[id])};
  std::vector<std::size_t> starts;
  std::vector<std::size_t> jumps;
  for (std::size_t block = 0, stage = 0; block < code->blocks.size(); ++block) {
    starts.push_back(steps.size());
    for (; stage < fused_.stages.size() && fused_.stages[stage].block == block; ++stage)
      plan_stage(space, stage);
    if (block + 1 == code->blocks.size())
      break;
    const auto& own = code->blocks[block];
    for (const auto& [cell, stored] : own.updates)
      steps.emplace_back(swap_step{cells[cell].second, cells[cell].first});
    jump_step jump{.flag = std::nullopt, .if_set = 1, .is_first = block == 0};
    if (own.condition) {
      jump.flag = space.arrays[*own.condition].value().memory;
      space.arrays[*own.condition].reset();
    }
    if (own.begins_turn)
      jump.most_turns = code->options.step_limit;
    jumps.push_back(steps.size());
    steps.emplace_back(jump);
    space.plan.jumps = true;
    space.note([] { return step_note{}; });
  }
  for (std::size_t block = 0; block < jumps.size(); ++block) {
    auto& jump = std::get<jump_step>(steps[jumps[block]]);
    const auto distance = [&](std::size_t to) {
      return static_cast<std::ptrdiff_t>(starts[to] - jumps[block]);
    };
    jump.if_set = distance(code->blocks[block].if_true);
    jump.if_clear = jump.flag ? distance(code->blocks[block].if_false) : jump.if_set;
  }
}

void compiled_script::plan(job_plan& plan, const std::shared_ptr<const lang::measurement>& sizes,
                           std::span<const region> bound, std::span<const region> outputs,
                           std::vector<step_note>* notes) const {
  workspace space{plan, *code, fused_, *sizes};
  space.notes = notes;
  const auto place = [&](node_id id, region memory) {
    space.arrays[id] = {memory, lang::layout::tight(sizes->shapes[id])};
  };
  for (node_id id = 0; id < code->nodes.size(); ++id)
    if (const auto& own = (*code)[id]; own.kind == node_kind::array)
      place(id, bound[own.subject]);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    place(code->outputs[i], outputs[i]);
  if (has_status_)
    plan.zero(space.status());
  // A guard is checked only once, and its check would come between a jump and its target.
  const bool was_guardable =
      std::exchange(plan.guardable, plan.guardable && code->blocks.size() == 1);
  plan_blocks(space);
  plan.guardable = was_guardable;
  if (has_status_) {
    plan.check(space.status(), [script = code, sizes](std::span<const std::byte> bytes) {
      script_status status{};
      std::memcpy(&status, bytes.data(), sizeof status);
      if (status.site != 0)
        lang::throw_out_of_range(*script, *sizes, status.site - 1, status.index, status.place);
      if (status.has_stopped != 0)
        lang::throw_too_many_steps(script->options.step_limit);
    });
  }
  space.note([] { return step_note{}; });
}

bool compiled_script::is_exact(std::span<const lang::row_use> uses) const {
  const auto is_sliced = [](const node& own) { return own.is_live && is_slicing(own); };
  const bool has_slices = std::any_of(code->nodes.begin(), code->nodes.end(), is_sliced);
  for (const auto& [block, group, apart, releases] : fused_.stages) {
    if (apart && (*code)[*apart].kind == node_kind::product && lang::is_real((*code)[*apart].of) &&
        uses[*apart].axis)
      return false;
    for (const auto& task : group.tasks) {
      const auto& own = (*code)[task.id];
      if (own.kind != node_kind::reduce || !lang::is_real(own.of))
        continue;
      // The number of rows must decide neither the width of the vectors nor that of the teams.
      const auto axis = uses[task.id].axis;
      if ((for_gpu_ && (has_slices || !axis)) ||
          (group.is_across && axis && row_axes(own)[*axis] + 1U == group.outer.size()))
        return false;
    }
  }
  return !code->options.fast_math &&
         (for_gpu_ || std::none_of(code->nodes.begin(), code->nodes.end(), depends_on_neighbours));
}

std::string explain_steps(const job_plan& plan, std::span<const step_note> notes) {
  // The number of the first launch from each step on.
  std::vector<std::size_t> numbers{1};
  for (const auto& next : plan.steps)
    numbers.push_back(numbers.back() + (std::holds_alternative<launch_step>(next) ? 1 : 0));
  const auto target = [&](std::size_t from, std::ptrdiff_t distance) {
    const auto number = numbers[from + static_cast<std::size_t>(distance)];
    return number == numbers.back() ? "the end" : fmt::format("launch {}", number);
  };
  std::string text;
  std::pair<std::size_t, std::size_t> total;
  for (std::size_t i = 0; i < plan.steps.size(); ++i) {
    if (const auto* const jump = std::get_if<jump_step>(&plan.steps[i])) {
      text += jump->flag ? fmt::format("go to {} if the condition holds, and else to {}\n",
                                       target(i, jump->if_set), target(i, jump->if_clear))
                         : fmt::format("go to {}\n", target(i, jump->if_set));
    } else if (const auto* const launch = std::get_if<launch_step>(&plan.steps[i])) {
      const auto [read, written] =
          notes[i].bytes_read_and_written.value_or(bytes_of_arguments(*launch));
      text += fmt::format("launch {}: {}\n  reads {} bytes, writes {} bytes\n", numbers[i],
                          notes[i].text, read, written);
      total = {total.first + read, total.second + written};
    }
  }
  std::size_t temporary = 0;
  for (const auto& memory : plan.slots)
    temporary += memory.resident || memory.transfers() ? 0 : memory.kind.bytes;
  return text +
         fmt::format(
             "in all: {} launch{}, {} bytes read, {} bytes written, {} bytes of temporaries\n",
             numbers.back() - 1, numbers.back() == 2 ? "" : "es", total.first, total.second,
             temporary);
}

} // namespace compute::detail::script
