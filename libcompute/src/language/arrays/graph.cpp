#include "language/arrays/graph.hpp"

#include "language/builtins.hpp"
#include "language/lexer.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace compute::detail::lang {

namespace {

constexpr std::array reducer_names{"sum", "prod", "min", "max", "argmin", "argmax", "squares"};

/// Deeper operands are shown by their names.
constexpr std::size_t deepest_description = 6;

class describer {
public:
  describer(const graph& code, const std::vector<bool>& in_memory)
      : code_{code}, in_memory_{in_memory} {}

  std::string whole(node_id id, std::size_t depth) const {
    const auto& own = code_[id];
    const auto of = [&](std::size_t place) { return part(own.operands[place], depth + 1); };
    switch (own.kind) {
    case node_kind::length:
      return fmt::format("size({}{})", name_of(code_, own.guides[0]),
                         own.axes.size() == 1 ? fmt::format(", {}", own.axes[0]) : "");
    case node_kind::positions:
    case node_kind::places:
      return "arange(...)";
    case node_kind::compute:
      return computed(own, depth);
    case node_kind::lookup:
      return fmt::format("{}[{}]", of(1), of(0));
    case node_kind::routine:
      return "the statements on each element";
    case node_kind::check:
    case node_kind::broadcast:
    case node_kind::store:
      return part(own.operands[0], depth);
    case node_kind::view:
      return viewed(own, depth);
    case node_kind::take:
      return fmt::format("take({}, {}, axis={})", of(0), of(1), own.axes[0]);
    case node_kind::reduce:
      return fmt::format("{}({}{})", reducer_names.at(static_cast<std::size_t>(own.folds)), of(0),
                         own.rank() == 0 ? "" : fmt::format(", axis={}", fmt::join(own.axes, ",")));
    case node_kind::random:
      return fmt::format("{}(..., {})", own.subject == 1 ? "normal" : "uniform", of(1));
    case node_kind::top_k:
      return fmt::format("arg_top_k({}, {}, axis={}{})", of(0), part(own.guides[0], depth + 1),
                         own.axes[0], own.subject == 1 ? "" : ", largest=false");
    case node_kind::by_key:
      return fmt::format("segment_{}({}, {})",
                         reducer_names.at(static_cast<std::size_t>(own.folds)),
                         list(own.operands, depth), part(own.guides[0], depth + 1));
    case node_kind::bincount:
      return fmt::format("bincount({}, {})", of(0), part(own.guides[0], depth + 1));
    case node_kind::histogram:
      return fmt::format("histogram({}, {}, {})", of(0), part(own.guides[0], depth + 1),
                         list(graph::ends_of(own), depth));
    case node_kind::product:
    case node_kind::sparse_product:
      return fmt::format("{} @ {}", enclosed(op::product, 0, own.operands[0], depth),
                         enclosed(op::product, 1, own.operands[1], depth));
    default:
      return own.kind < node_kind::reshape ? name_of(code_, id) : called(own, depth);
    }
  }

private:
  bool has_name(node_id id, std::size_t depth) const {
    const auto& own = code_[id];
    const bool stands_apart = !own.name.empty() || in_memory_[id] || own.kind == node_kind::reduce;
    return (stands_apart && depth > 0 && !own.is_known) ||
           (depth > deepest_description && !own.operands.empty());
  }

  std::string part(node_id id, std::size_t depth) const {
    return has_name(id, depth) ? name_of(code_, id) : whole(id, depth);
  }

  std::string enclosed(op parent, std::size_t place, node_id id, std::size_t depth) const {
    auto inner = id;
    while (!has_name(inner, depth + 1) && code_[inner].kind == node_kind::broadcast)
      inner = code_[inner].operands[0];
    const auto& own = code_[inner];
    const auto outer = has_name(inner, depth + 1)       ? op::call
                       : own.kind == node_kind::compute ? own.step.code
                       : own.kind == node_kind::product ? op::product
                                                        : op::call;
    const auto text = part(inner, depth + 1);
    return wants_parentheses(parent, place, outer) && extreme_of(own) == nullptr ? "(" + text + ")"
                                                                                 : text;
  }

  /// Recognizes the definitions of `min` and `max`.
  const char* extreme_of(const node& own) const {
    if (own.kind != node_kind::compute || own.step.code != op::select)
      return nullptr;
    const auto* test = &code_[own.operands[0]];
    if (test->kind == node_kind::compute && test->step.code == op::logical_or)
      test = &code_[test->operands[0]];
    if (test->kind != node_kind::compute ||
        test->operands != std::vector{own.operands[1], own.operands[2]})
      return nullptr;
    return test->step.code == op::greater ? "max" : test->step.code == op::less ? "min" : nullptr;
  }

  std::string list(std::span<const node_id> ids, std::size_t depth) const {
    std::vector<std::string> parts;
    for (const auto id : ids)
      parts.push_back(part(id, depth + 1));
    return fmt::to_string(fmt::join(parts, ", "));
  }

  std::string computed(const node& own, std::size_t depth) const {
    const auto& step = own.step;
    const auto of = [&](std::size_t i) { return enclosed(step.code, i, own.operands[i], depth); };
    if (step.code == op::constant)
      return is_real(own.of) ? fmt::format("{:g}", step.value.real)
                             : std::to_string(step.value.whole);
    if (step.code == op::cast || step.code == op::builtin)
      return fmt::format("{}({})",
                         step.code == op::cast ? to_string(own.of)
                                               : std::string{builtins()[step.subject].name},
                         list(own.operands, depth));
    if (const auto* const extreme = extreme_of(own))
      return fmt::format("{}({})", extreme, list(std::span{own.operands}.subspan(1), depth));
    if (step.code == op::select)
      return fmt::format("{} ? {} : {}", of(0), of(1), of(2));
    const auto symbol = notation_of(step.code)->symbol;
    return step.arity == 1 ? fmt::format("{}{}", symbol, of(0))
                           : fmt::format("{} {} {}", of(0), symbol, of(1));
  }

  std::string viewed(const node& own, std::size_t depth) const {
    const auto has = [&](selector::kind is) {
      return std::any_of(own.selectors.begin(), own.selectors.end(),
                         [is](const selector& x) { return x.is == is; });
    };
    if (has(selector::kind::slice) || has(selector::kind::index))
      return enclosed(op::subscript, 0, own.operands[0], depth) + "[...]";
    return has(selector::kind::added) ? enclosed(op::subscript, 0, own.operands[0], depth)
                                      : "transpose(" + part(own.operands[0], depth + 1) + ")";
  }

  std::string called(const node& own, std::size_t depth) const {
    static constexpr std::array names{"reshape", "concat",  "", "cumsum",
                                      "sort",    "argsort", "", "top_k"};
    return fmt::format(
        "{}({})",
        names.at(static_cast<std::size_t>(own.kind) - static_cast<std::size_t>(node_kind::reshape)),
        list(own.operands, depth));
  }

  const graph& code_;
  const std::vector<bool>& in_memory_;
};

} // namespace

std::string graph::located(std::size_t position, const std::string& reason) const {
  return with_caret(text, text.data() + std::min(position, text.size()), reason);
}

void widen_where_needed(graph& code) {
  std::set<node_id> widened;
  for (const auto& own : code.nodes) {
    const bool is_addressed = own.kind >= node_kind::reshape && own.kind != node_kind::product;
    const auto first = is_addressed                     ? 0
                       : own.kind == node_kind::lookup  ? 1
                       : own.kind == node_kind::routine ? code.routines[own.subject].inputs.size()
                                                        : own.operands.size();
    for (auto base : std::span{own.operands}.subspan(std::min(first, own.operands.size()))) {
      while (code[base].kind == node_kind::view || code[base].kind == node_kind::broadcast)
        base = code[base].operands[0];
      if (code[base].narrow)
        widened.insert(base);
    }
  }
  for (node_id id = 0; id < code.nodes.size(); ++id)
    for (auto& operand : code.nodes[id].operands)
      operand += operand + 1 != id && widened.contains(operand) ? 1U : 0U;
}

void mark_live(graph& code) {
  std::vector<std::vector<node_id>> stores(code.cells.size());
  auto open = code.outputs;
  for (const auto& next : code.blocks) {
    for (const auto& [target, store] : next.updates)
      stores[target].push_back(store);
    if (next.condition)
      open.push_back(*next.condition);
  }
  for (auto& next : code.nodes)
    next.is_live = false;
  while (!open.empty()) {
    auto& next = code.nodes[open.back()];
    open.pop_back();
    if (std::exchange(next.is_live, true))
      continue;
    open.insert(open.end(), next.operands.begin(), next.operands.end());
    if (next.kind == node_kind::carried) {
      open.insert(open.end(), stores[next.subject].begin(), stores[next.subject].end());
      stores[next.subject].clear();
    }
  }
  for (auto& next : code.blocks)
    std::erase_if(next.updates, [&](const auto& update) { return !code[update.second].is_live; });
}

std::string describe(const graph& code, node_id id, const std::vector<bool>& in_memory) {
  return describer{code, in_memory}.whole(id, 0);
}

std::string name_of(const graph& code, node_id id) {
  const auto& own = code[id];
  if (own.name.empty())
    return fmt::format("t{}", id);
  return is_identifier(own.name) ? own.name : backquote(own.name);
}

} // namespace compute::detail::lang
