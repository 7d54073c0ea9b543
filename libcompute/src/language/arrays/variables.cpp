#include "language/arrays/variables.hpp"

#include <fmt/core.h>

#include <cmath>

namespace compute::detail::lang {

namespace {

void collect_facts(const term& statement, std::size_t depth, bool is_in_loop,
                   statement_facts& facts) {
  if (depth > max_statement_nesting)
    refuse(fmt::format("statements are nested deeper than the limit of {} levels",
                       max_statement_nesting));
  if (statement.code == op::assign) {
    const auto& target = *statement.operands[0];
    ++facts.assigned.try_emplace(target.name, &target, 0).first->second.second;
  } else if (statement.code == op::leave || statement.code == op::next) {
    facts.jumps_out = facts.jumps_out || !is_in_loop;
  } else if (statement.code == op::block) {
    for (const auto& next : statement.operands)
      collect_facts(*next, depth, is_in_loop, facts);
  } else {
    ++facts.controls;
    for (const auto& body : std::span{statement.operands}.subspan(1))
      collect_facts(*body, depth + 1, is_in_loop || statement.code == op::loop, facts);
  }
}

} // namespace

statement_facts facts_of(const term& statement) {
  statement_facts facts;
  collect_facts(statement, 0, false, facts);
  return facts;
}

findings::variable_form form_finder::find(std::size_t statement, const term& use) const {
  const auto found = found_.forms.find({statement, use.name});
  return found != found_.forms.end() ? found->second : findings::variable_form{};
}

void form_finder::note(std::size_t statement, const term& use, node_id value) {
  auto& build = terms_.build;
  auto& form = found_.forms[{statement, use.name}];
  form.rank = std::max(form.rank, build[value].rank());
  if (build[value].kind == node_kind::broadcast && !build.traits_of(value).is_typed)
    value = build[value].operands[0];
  const auto& own = build[value];
  if (build.traits_of(value).is_typed && !build.formulas().is_literal(value)) {
    form.typed = std::max(form.typed.value_or(type::boolean), own.of);
  } else if (build.traits_of(value).is_whole) {
    form.needs_number = true;
  } else if (!build.formulas().is_constant(value)) {
    form.needs_real = true;
  } else {
    // A constant that is whole leaves the type to the other values.
    const auto [whole, real] = own.step.value;
    const auto number = is_real(own.of) ? real : static_cast<double>(whole);
    form.needs_real =
        form.needs_real || number != std::trunc(number) || std::fabs(number) > INT32_MAX;
    form.needs_number = form.needs_number || (number != 0 && number != 1);
  }
}

type form_finder::type_of(std::size_t statement, const term& use) const {
  const auto form = find(statement, use);
  const auto real = terms_.build.real;
  const auto inferred =
      !form.typed || (form.needs_real && !is_real(*form.typed))
          ? real
          : std::max(*form.typed, form.needs_number ? type::int32 : type::boolean);
  return terms_.declared_type(use).value_or(inferred);
}

std::size_t form_finder::rank_of(std::size_t statement, const term& use) const {
  return find(statement, use).rank;
}

graph_builder::traits form_finder::traits_of(std::size_t statement, const term& use) const {
  const auto form = find(statement, use);
  return {.is_typed = form.typed.has_value(), .is_whole = !form.typed && !form.needs_real};
}

node_id form_finder::assigned(const term& use, node_id value) {
  auto& build = terms_.build;
  if (const auto declared = terms_.declared_type(use))
    return build.convert(value, *declared);
  return build.traits_of(value).is_typed ? build.settle(value) : build.cast(value, build.real);
}

} // namespace compute::detail::lang
