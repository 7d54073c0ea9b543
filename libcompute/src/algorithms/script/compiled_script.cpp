#include "algorithms/script/compiled_script.hpp"

#include "algorithms/script/primitives/counting.hpp"
#include "algorithms/script/primitives/selection.hpp"
#include "algorithms/script/primitives/sparse_rows.hpp"
#include "language/builtins.hpp"

#include <fmt/core.h>

namespace compute::detail::script {

namespace {

/// As `report_index` in basics.cl leaves it.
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
  std::vector<product_types> types;
  std::optional<product_types> finished;
  for (std::size_t i = 0; i < fused_.stages.size(); ++i) {
    const auto& [block, group, apart, selection, releases] = fused_.stages[i];
    if (!apart)
      written.emplace(i, write_kernels(*code, fused_, group, builder, source));
    if (!apart || (*code)[*apart].kind != node_kind::product)
      continue;
    const auto own = types_of(*code, fused_, fused_.stages[i]);
    if (std::ranges::find(types, own) == types.end())
      types.push_back(own);
    if (!group.tasks.empty())
      finished = own;
  }
  for (const auto& next : types) {
    if (source_parts own; next != finished)
      products_.emplace_back(*code, fused_, builder, next, own).build(*code, builder, own);
  }
  add_fixed_kernels(builder);
  if (!finished && source.empty() && fixed_.value().empty())
    return;
  // Each program has a cost of its own, so products that are generated code anyway share this one.
  if (!finished)
    source.write_to(builder, *code);
  const auto program = finished ? products_.emplace_back(*code, fused_, builder, *finished, source)
                                      .build(*code, builder, source)
                                : builder.build();
  fixed_.value().load(program);
  for (auto& [index, kernels] : written) {
    has_status_ = has_status_ || kernels.back().form.given.has_status;
    kernels_.try_emplace(index, std::move(kernels), program, for_gpu_);
  }
}

void compiled_script::add_fixed_kernels(program_builder& builder) {
  const auto has_keys = [](const node& own) {
    return own.is_live && own.kind == node_kind::by_key;
  };
  if (std::ranges::any_of(code->nodes, has_keys)) {
    auto own = builder;
    sorter_.emplace(own, element_type_of<std::uint32_t>, sizeof(std::uint32_t), false);
  }
  auto& kernels = fixed_.emplace(builder);
  for (const auto& own : code->nodes) {
    if (!own.is_live || !stands_apart(own))
      continue;
    add_line_kernels(kernels, builder, *code, fused_, own);
    if (own.kind == node_kind::top_k)
      add_selection_kernels(kernels, builder, (*code)[own.operands[0]].of);
    if (own.kind == node_kind::bincount || own.kind == node_kind::histogram)
      add_counting_kernel(kernels, builder, *code, own);
    if (own.kind == node_kind::by_key || own.kind == node_kind::sparse_product)
      add_sparse_kernels(kernels, builder, *code, own);
    has_status_ = has_status_ || own.kind == node_kind::by_key || own.kind == node_kind::bincount;
  }
}

void compiled_script::plan_apart(workspace& space, const stage& next) const {
  const auto id = next.apart.value();
  switch (const auto& own = (*code)[id]; own.kind) {
  case node_kind::concat:
    break;
  case node_kind::product:
    std::ranges::find(products_, types_of(*code, fused_, next), &product_kernels::types)
        ->plan(space, next);
    break;
  case node_kind::top_k:
    plan_selection(space, id);
    break;
  case node_kind::by_key:
    plan_by_key(space, id, sorter_.value());
    break;
  case node_kind::bincount:
  case node_kind::histogram:
    plan_counting(space, id);
    break;
  case node_kind::sparse_product:
    plan_sparse_product(space, id);
    break;
  default:
    plan_line(space, id);
  }
}

void compiled_script::plan_stage(workspace& space, std::size_t index) const {
  const auto& next = fused_.stages[index];
  if (next.apart)
    plan_apart(space, next);
  else
    kernels_.at(index).plan(space, next.group);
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
  workspace space{plan, *code, fused_, fixed_.value(), *sizes};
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
  for (const auto& [block, group, apart, selection, releases] : fused_.stages) {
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
