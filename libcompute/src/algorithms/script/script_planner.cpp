#include "algorithms/script/script_planner.hpp"

#include "actors/shapes.hpp"
#include "language/lexer.hpp"

#include <fmt/core.h>

namespace compute::detail::script {

namespace {

/// Returns `code`, if each output has as many axes as its role can take.
std::shared_ptr<const lang::graph> checked_against(std::shared_ptr<const lang::graph> code,
                                                   const role_list& roles) {
  for (std::size_t i = 0; i < roles.outputs.size(); ++i) {
    const auto& [kind, form, name, axes, value] = roles.outputs[i];
    const auto rank = (*code)[code->outputs[i]].rank();
    if (form.layout == value_layout::single
            ? rank > 0
            : form.layout == value_layout::matrix && rank != 2 && rank != 3)
      throw failure{errc::signature_mismatch,
                    fmt::format("{} has {} {}, and so is no {}: give it out as a tensor",
                                name ? lang::mention(*name) : "the result", rank,
                                rank == 1 ? "axis" : "axes",
                                form.layout == value_layout::single ? "single value" : "matrix")};
  }
  return code;
}

} // namespace

script_planner::script_planner(program_builder& builder, std::shared_ptr<const lang::graph> code,
                               role_list roles, std::string name)
    : planner{builder.owner, std::move(name)}, roles_{std::move(roles)},
      compiled_{builder, checked_against(std::move(code), roles_)} {}

region script_planner::place(job_plan& plan, operand value, const script_role& role,
                             const lang::shape& lengths) const {
  const auto size = role.form.type.size;
  const auto bytes = lang::count_of(lengths) * size;
  const auto pitch = value.pitch * size;
  const auto memory = place_input(plan, std::move(value), role.form.where, usage::read);
  if (role.form.layout == value_layout::sparse || bytes == 0 || lengths.empty() ||
      pitch <= lengths.back() * size)
    return memory;
  const auto tight = plan.scratch({bytes});
  const dims block{lengths.back() * size, bytes / (lengths.back() * size)};
  plan.copy_block({memory, tight_pitches({pitch, block[1]}), tight, tight_pitches(block), block});
  return tight;
}

std::vector<output> script_planner::plan(request_values& request, job_plan& plan) const {
  return plan_request(request, plan, nullptr);
}

std::vector<output> script_planner::plan_request(request_values& request, job_plan& plan,
                                                 std::vector<step_note>* notes) const {
  const auto& code = *compiled_.code;
  const auto values = roles_.values_in(request);
  const auto bound = roles_.sizes_of(values);
  const auto sizes = std::make_shared<const lang::measurement>(lang::measure(code, bound));
  const auto divided = plan.may_merge ? roles_.row_bindings(values, bound) : std::nullopt;
  std::vector<region> inputs(values.size());
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto& role = roles_.bound[i];
    if (const auto from = roles_.places[i]; role.form.layout != value_layout::single)
      inputs[i] = place(plan, from ? std::move(request.inputs[*from]) : operand{role.value}, role,
                        bound[i].lengths);
  }
  const bool is_plain = plan.steps.empty();
  std::vector<output> results(roles_.outputs.size());
  std::vector<region> outputs;
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto& [layout, type, where] = roles_.outputs[i].form;
    const auto& lengths = sizes->shapes[code.outputs[i]];
    set_axes(results[i].value, layout, lengths);
    outputs.push_back(place_array(plan, where, lang::count_of(lengths), type.size, results[i]));
  }
  try {
    compiled_.plan(plan, sizes, inputs, outputs, notes);
  } catch (const failure& error) {
    throw error.code() == errc::out_of_memory ? error.within("its temporaries") : error;
  }
  if (divided && is_plain)
    offer_merging(plan, bound, *sizes, *divided, inputs, outputs);
  for (std::size_t i = 0; i < results.size(); ++i)
    results[i] = deliver(plan, roles_.outputs[i].form.where, outputs[i], std::move(results[i]));
  return results;
}

void script_planner::offer_merging(job_plan& plan, std::span<const lang::bound_size> bound,
                                   const lang::measurement& sizes, const std::vector<bool>& divided,
                                   std::span<const region> inputs,
                                   std::span<const region> outputs) const {
  const auto& code = *compiled_.code;
  const auto uses = lang::find_row_uses(code, sizes, divided);
  if (!uses || !lang::has_independent_rows(code, *uses) ||
      std::any_of(outputs.begin(), outputs.end(), [](region x) { return x.bytes == 0; }))
    return;
  unit_work alike{.how = share(this),
                  .units = 0,
                  .arguments = {},
                  .is_exact = compiled_.is_exact(*uses),
                  .takes_scratch = true};
  lang::shape lengths;
  for (std::size_t i = 0; i < bound.size(); ++i) {
    alike.arguments.push_back(code.bindings[i].rank ? reads(inputs[i])
                                                    : plan.value(bound[i].number));
    lengths.insert(lengths.end(), bound[i].lengths.begin() + (divided[i] ? 1 : 0),
                   bound[i].lengths.end());
    if (code.bindings[i].is_sparse)
      lengths.push_back(static_cast<std::size_t>(bound[i].number.whole));
    alike.units = divided[i] ? bound[i].lengths[0] : alike.units;
  }
  for (const auto memory : outputs)
    alike.arguments.push_back(writes(memory));
  alike.arguments.push_back(plan.bytes_value(std::as_bytes(std::span{lengths})));
  plan.alike = std::move(alike);
}

void script_planner::plan_merged(job_plan& plan, std::size_t units,
                                 std::vector<argument> arguments) const {
  const auto& code = *compiled_.code;
  std::vector<lang::bound_size> bound(code.bindings.size());
  std::vector<region> memory;
  memory.reserve(arguments.size());
  for (const auto& next : arguments)
    memory.push_back(next.where);
  auto next_length = [&plan, length = arguments.back()]() mutable {
    const auto value = plan.value_of<std::size_t>(length);
    length.where.offset += sizeof value;
    return value;
  };
  for (std::size_t i = 0; i < bound.size(); ++i) {
    const auto rank = code.bindings[i].rank;
    if (!rank)
      bound[i].number = plan.value_of<lang::cell>(arguments[i]);
    else if (!roles_.bound[i].form.where.resident)
      bound[i].lengths.push_back(units);
    while (bound[i].lengths.size() < rank.value_or(0))
      bound[i].lengths.push_back(next_length());
    if (code.bindings[i].is_sparse)
      bound[i].number.whole = static_cast<std::int64_t>(next_length());
  }
  compiled_.plan(plan, std::make_shared<const lang::measurement>(lang::measure(code, bound)),
                 memory, std::span{memory}.subspan(bound.size(), code.outputs.size()));
}

std::string script_planner::explain(request_values request) const {
  job_plan steps{owner};
  steps.guardable = false;
  steps.may_merge = true;
  std::vector<step_note> notes;
  plan_request(request, steps, &notes);
  auto text = explain_steps(steps, notes);
  if (steps.alike)
    text += fmt::format("the rows are independent, so requests merge{}\n",
                        steps.alike->is_exact ? "" : " under batching");
  return text;
}

} // namespace compute::detail::script
