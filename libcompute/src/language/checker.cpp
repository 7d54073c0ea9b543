#include "language/checker.hpp"

#include "language/builtins.hpp"
#include "language/lexer.hpp"
#include "language/spellings.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail::lang {

namespace {

std::string describe_use(const term& use) {
  return fmt::format("{} of type {}", use.code == op::element ? "an array" : "a variable",
                     to_string(use.declared));
}

[[noreturn]] void refuse_both(const term& first, const term& second) {
  refuse(fmt::format("{} is both {} and {}", mention(first.name), describe_use(first),
                     describe_use(second)));
}

void collect_names(std::span<const term* const> terms, symbols& found) {
  std::optional<tree_numbers> numbers;
  for (const auto* const next : terms) {
    if (needs_whole_arrays(next->code) && (found.whole == nullptr || !next->name.empty()) &&
        next->code != op::keyword)
      found.whole = next;
    if (next->code == op::variable || next->code == op::element) {
      const auto& first = *found.variables.emplace(next->name, next).first->second;
      if (first.declared != next->declared)
        refuse_both(first, *next);
      if (next->code == op::variable)
        found.bare.emplace(next->name, next);
      else
        found.indexed.emplace(next->name, next);
    } else if (next->code == op::assign) {
      found.assigned.insert(next->operands[0]->name);
    } else if (next->code == op::definition) {
      const auto& first = *found.functions.emplace(next->name, next).first->second;
      if (&first == next)
        continue;
      if (!numbers)
        numbers.emplace().add(terms);
      if ((*numbers)[first] != (*numbers)[*next])
        refuse("two different functions are named " + mention(next->name));
    }
  }
}

void check_arity(const term& call, std::string_view name, std::size_t arity) {
  if (call.operands.size() != arity)
    refuse(fmt::format("the function {} takes {} argument{}, but is given {}", mention(name), arity,
                       arity == 1 ? "" : "s", call.operands.size()));
}

void check_calls(std::span<const term* const> terms, const symbols& found) {
  for (const auto* const next : terms) {
    if (next->code == op::builtin) {
      check_arity(*next, builtins()[next->number].name, builtins()[next->number].arity);
    } else if (next->code == op::call) {
      const auto callee = found.functions.find(next->name);
      if (callee == found.functions.end())
        refuse(fmt::format("the function {} is not defined{}", mention(next->name),
                           spelling_hint(next->name)));
      check_arity(*next, next->name, callee->second->number);
    }
  }
}

/// Returns the highest placeholder outside of functions, and checks those inside.
std::size_t check_placeholders(std::span<const term* const> terms) {
  std::unordered_map<const term*, std::size_t> highest;
  for (const auto* const next : terms) {
    auto number = next->code == op::input ? next->number : 0;
    if (next->code == op::input && (number < 1 || number > 3))
      refuse(fmt::format("there is no placeholder _{}", number));
    for (const auto& operand : next->operands)
      number = std::max(number, highest[operand.get()]);
    if (next->code != op::definition)
      highest[next] = number;
    else if (next->number < 1 || next->number > 3)
      refuse(fmt::format("the function {} has {} parameters, and may have one to three",
                         mention(next->name), next->number));
    else if (number > next->number)
      refuse(fmt::format("the function {} uses _{}, but has {} parameter{}", mention(next->name),
                         number, next->number, next->number == 1 ? "" : "s"));
  }
  return highest[terms.back()];
}

using search_path = std::vector<std::pair<const term*, std::size_t>>;

[[noreturn]] void refuse_cycle(const search_path& path, const term* repeated) {
  std::vector<std::string> names;
  bool within = false;
  for (const auto& [step, place] : path) {
    within = within || step == repeated;
    if (within && step->code == op::definition)
      names.push_back(mention(step->name));
  }
  std::string chain;
  for (const auto& name : names)
    chain += name + " -> ";
  refuse(fmt::format("the function {0} is recursive: {1}{0}", names.at(0), chain));
}

void check_recursion(const term& root, const symbols& found) {
  std::unordered_map<const term*, bool> on_path;
  search_path path{{&root, 0}};
  while (!path.empty()) {
    const auto* const parent = path.back().first;
    const auto place = path.back().second++;
    const auto count = parent->operands.size();
    if (place >= count + (parent->code == op::call ? 1 : 0)) {
      on_path[parent] = false;
      path.pop_back();
      continue;
    }
    const auto* const child =
        place < count ? parent->operands[place].get() : found.functions.at(parent->name);
    const auto [state, is_new] = on_path.emplace(child, true);
    if (is_new)
      path.emplace_back(child, 0);
    else if (state->second)
      refuse_cycle(path, child);
  }
}

} // namespace

symbols check_names(const expr::script& code) {
  const auto& root = *access::root(code);
  const auto terms = post_order(root);
  symbols found;
  collect_names(terms, found);
  found.inputs = check_placeholders(terms);
  check_calls(terms, found);
  check_recursion(root, found);
  return found;
}

void require_element_wise(const symbols& names) {
  if (const auto* const whole = names.whole)
    refuse(fmt::format("{} works on whole arrays, and not for each element: use an array_script",
                       whole->code == op::array_call ? "the function " + mention(whole->name)
                       : whole->code == op::product  ? "'@'"
                                                     : "such an index or argument"));
  for (const auto& [name, use] : names.indexed) {
    if (const auto other = names.bare.find(name); other != names.bare.end()) {
      const auto* const first = names.variables.at(name);
      refuse_both(*first, first == use ? *other->second : *use);
    }
  }
}

} // namespace compute::detail::lang
