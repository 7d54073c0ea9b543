#include "language/checker.hpp"

#include "language/builtins.hpp"
#include "language/lexer.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail::lang {

namespace {

std::string describe_use(const term& use) {
  return fmt::format("{} of type {}", use.code == op::element ? "an array" : "a variable",
                     to_string(use.declared));
}

void collect_names(std::span<const term* const> terms, symbols& found) {
  std::optional<tree_numbers> numbers;
  for (const auto* const next : terms) {
    if (next->code == op::variable || next->code == op::element) {
      const auto& first = *found.variables.emplace(next->name, next).first->second;
      if (first.code != next->code || first.declared != next->declared)
        refuse(fmt::format("{} is both {} and {}", mention(next->name), describe_use(first),
                           describe_use(*next)));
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
        refuse(fmt::format("the function {} is not defined", mention(next->name)));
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

} // namespace compute::detail::lang
