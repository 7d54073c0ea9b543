#include "language/builtins.hpp"
#include "language/checker.hpp"
#include "language/lexer.hpp"
#include "language/routine/formula_builder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <set>

namespace compute::detail::lang {

namespace {

/// For each variable, whether every path to the current statement has given it a value.
using assigned_set = std::vector<bool>;

void intersect(assigned_set& x, const assigned_set& y) {
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = x[i] && y[i];
}

class lowering {
public:
  lowering(const expr::script& code, const environment& with)
      : root_{*access::root(code)}, with_{with}, names_{check_names(code)},
        real_{with.options.real == type::real ? type::float64 : with.options.real},
        result_{.inputs = with.inputs, .options = with.options} {}

  routine run() {
    require_element_wise(names_);
    if (!is_real(real_))
      throw failure{errc::invalid_argument, "the real type must be float or double"};
    if (const auto given = with_.inputs.size(); names_.inputs > given)
      refuse(fmt::format("_{} is unbound: there {} {} input{}", names_.inputs,
                         given == 1 ? "is" : "are", given, given == 1 ? "" : "s"));
    declare_variables();
    result_.body = block(*root_.operands[0], 0);
    if (const auto& value = *root_.operands[1]; value.code != op::block)
      result_.result = expression(value, with_.result);
    else if (with_.result)
      refuse_missing_result();
    refuse_unbound();
    for (const auto of : with_.inputs)
      note_type(of);
    return std::move(result_);
  }

private:
  using id = formula_builder::id;

  /// The outermost expression, or a function's body with certain arguments.
  struct scope {
    std::vector<id> arguments;
    std::unordered_map<const term*, id> values{};
  };

  type resolve(type declared) const { return declared == type::real ? real_ : declared; }

  void note_type(type of) { result_.uses_double = result_.uses_double || of == type::float64; }

  void count_operation() {
    if (++operations_ > max_operations)
      refuse(fmt::format("the script is past the limit of {} operations, with its calls expanded",
                         max_operations));
  }

  void declare_variables() {
    std::map<std::string_view, std::size_t> bound;
    for (const auto& next : with_.bindings)
      if (!bound.emplace(next.name, bound.size()).second)
        refuse(mention(next.name) + " is given twice");
    for (const auto& [name, use] : names_.variables) {
      if ((name == "True" || name == "False") && use->code == op::variable &&
          !bound.contains(name) && !names_.assigned.contains(name))
        continue;
      places_.emplace(name, places_.size());
      variable next{use->name, resolve(use->declared), use->code == op::element};
      if (const auto found = bound.find(name); found != bound.end()) {
        const auto& given = with_.bindings[found->second];
        if (given.is_array != next.is_array)
          refuse(mention(name) + (next.is_array ? " is indexed, but is given as one number"
                                                : " is given as an array, but has no index"));
        next.bound_to = found->second;
        next.held = next.is_array ? given.stored : next.held;
      }
      note_type(next.held);
      assigned_.push_back(next.bound_to.has_value());
      result_.variables.push_back(std::move(next));
    }
  }

  std::size_t read_variable(const term& use) {
    const auto place = places_.at(use.name);
    if (!assigned_[place])
      unbound_.insert(use.name);
    return place;
  }

  void refuse_unbound() const {
    constexpr std::size_t most_named = 10;
    std::string list;
    std::size_t count = 0;
    for (const auto name : unbound_)
      if (++count <= most_named)
        list += (count > 1 ? ", " : "") + mention(name);
    if (count > 0)
      refuse(fmt::format("{}{} {} unbound: neither given nor assigned on every path before use",
                         list, count > most_named ? " and more" : "", count == 1 ? "is" : "are"));
  }

  // -- statements -----------------------------------------------------------------------------

  std::vector<action> block(const term& statements, std::size_t depth) {
    if (depth > max_statement_nesting)
      refuse(fmt::format("statements are nested deeper than the limit of {} levels",
                         max_statement_nesting));
    std::vector<action> actions;
    for (const auto& next : statements.operands) {
      count_operation();
      actions.push_back(next->code == op::assign   ? assignment(*next)
                        : next->code == op::branch ? branch(*next, depth)
                        : next->code == op::loop   ? loop(*next, depth)
                                                   : jump(next->code));
    }
    return actions;
  }

  action assignment(const term& tree) {
    const auto target = places_.at(tree.operands[0]->name);
    action result{op::assign, expression(*tree.operands[1], result_.variables[target].held),
                  target};
    assigned_[target] = true;
    return result;
  }

  action branch(const term& tree, std::size_t depth) {
    result_.branches = true;
    action result{op::branch, expression(*tree.operands[0], type::boolean)};
    auto other_path = assigned_;
    result.body = block(*tree.operands[1], depth + 1);
    assigned_.swap(other_path);
    result.otherwise = block(*tree.operands[2], depth + 1);
    intersect(assigned_, other_path);
    return result;
  }

  action loop(const term& tree, std::size_t depth) {
    result_.branches = result_.loops = true;
    action result{op::loop, expression(*tree.operands[0], type::boolean)};
    const auto& condition = result.value.back();
    const bool only_breaks = condition.code == op::constant && condition.value.whole != 0;
    loop_exits_.push_back(only_breaks ? assigned_set(assigned_.size(), true) : assigned_);
    result.body = block(*tree.operands[1], depth + 1);
    assigned_ = std::move(loop_exits_.back());
    loop_exits_.pop_back();
    return result;
  }

  action jump(op code) {
    if (loop_exits_.empty())
      refuse(code == op::leave ? "'break' is outside of a loop"
                               : "'continue' is outside of a loop");
    if (code == op::leave)
      intersect(loop_exits_.back(), assigned_);
    assigned_.assign(assigned_.size(), true);
    return {code};
  }

  // -- expressions ----------------------------------------------------------------------------

  /// Returns the expression that stands for a call, if any.
  const term* body_of(const term& tree, const formula_builder& build,
                      std::span<const id> arguments) const {
    if (tree.code == op::call)
      return names_.functions.at(tree.name)->operands[0].get();
    return tree.code == op::builtin ? body_of_builtin(function_for(tree, build, arguments))
                                    : nullptr;
  }

  static std::size_t function_for(const term& call, const formula_builder& build,
                                  std::span<const id> arguments) {
    const bool is_fabs =
        builtins()[call.number].name == "abs" && is_real(build.type_of(arguments[0]));
    return is_fabs ? *find_builtin("fabs") : call.number;
  }

  id value_of(const term& tree, formula_builder& build, std::span<const id> operands,
              const scope& within) {
    switch (tree.code) {
    case op::constant:
      return tree.declared == type::boolean ? build.truth(tree.value.whole != 0)
                                            : build.literal(tree.declared, tree.value);
    case op::pi:
      return build.literal(type::float64, {.real = std::numbers::pi});
    case op::input:
      return within.arguments[tree.number - 1];
    case op::variable:
      if (!places_.contains(tree.name))
        return build.truth(tree.name == "True");
      return build.read(op::variable, read_variable(tree), resolve(tree.declared));
    case op::element: {
      const auto place = read_variable(tree);
      const auto stored = build.element(place, result_.variables[place].held, operands[0]);
      return tree.declared == type::real && !tree.is_declared
                 ? build.default_to_real(stored)
                 : build.cast(stored, resolve(tree.declared));
    }
    case op::cast:
      return build.convert_exactly(operands[0], resolve(tree.declared));
    case op::builtin:
      return build.apply(op::builtin, operands, function_for(tree, build, operands));
    default:
      return build.apply(tree.code, operands);
    }
  }

  formula expression(const term& root, std::optional<type> to) {
    formula_builder build{real_};
    scope outermost;
    for (std::size_t i = 0; i < with_.inputs.size(); ++i)
      outermost.arguments.push_back(build.read(op::input, i, with_.inputs[i]));
    std::map<std::pair<const term*, std::vector<id>>, scope> calls;
    std::vector<std::pair<const term*, scope*>> open{{&root, &outermost}};
    std::vector<id> operands;
    while (!open.empty()) {
      const auto [tree, within] = open.back();
      // A tree stays open until all that it needs is known.
      const auto need = [&](const term* part, scope* where) {
        if (const auto known = where->values.find(part); known != where->values.end())
          operands.push_back(known->second);
        else
          open.emplace_back(part, where);
      };
      if (within->values.contains(tree)) {
        open.pop_back();
        continue;
      }
      operands.clear();
      for (const auto& operand : tree->operands)
        need(operand.get(), within);
      if (operands.size() < tree->operands.size()) {
        std::reverse(open.end() - std::ssize(tree->operands) + std::ssize(operands), open.end());
        continue;
      }
      const auto* const body = body_of(*tree, build, operands);
      if (body != nullptr) {
        need(body, &calls.try_emplace({body, operands}, scope{operands}).first->second);
        if (operands.size() == tree->operands.size())
          continue;
      }
      if (!operands.empty())
        count_operation();
      within->values[tree] =
          body != nullptr ? operands.back() : value_of(*tree, build, operands, *within);
    }
    const auto value = outermost.values.at(&root);
    auto result = build.finish(to ? build.convert_exactly(value, resolve(*to)) : value);
    for (const auto& step : result)
      note_type(step.result);
    return result;
  }

  const term& root_;
  const environment& with_;
  symbols names_;
  type real_;
  routine result_;
  std::map<std::string_view, std::size_t> places_;
  assigned_set assigned_;
  /// For each open loop, what is assigned on all ways out of it so far.
  std::vector<assigned_set> loop_exits_;
  std::set<std::string_view> unbound_;
  std::size_t operations_ = 0;
};

} // namespace

routine lower(const expr::script& code, const environment& with) {
  return lowering{code, with}.run();
}

} // namespace compute::detail::lang
