#include "language/arrays/region.hpp"

#include <algorithm>
#include <utility>

namespace compute::detail::lang {

namespace {

void keep_common(std::vector<bool>& x, const std::vector<bool>& y) {
  for (std::size_t i = 0; i < x.size(); ++i)
    x[i] = x[i] && y[i];
}

/// Returns the nodes that `root` needs, in order. The search stops at those that do not vary.
std::set<node_id> varying_part(graph_builder& build, node_id root) {
  std::set<node_id> found{root};
  for (std::vector open{root}; !open.empty();) {
    const auto id = open.back();
    open.pop_back();
    const auto& own = build[id];
    const auto count = !build.traits_of(id).varies     ? 0
                       : own.kind == node_kind::lookup ? 1
                                                       : own.operands.size();
    for (const auto operand : std::span{own.operands}.first(count))
      if (found.insert(operand).second)
        open.push_back(operand);
  }
  return found;
}

} // namespace

/// Turns drafts into one routine. What does not vary becomes its inputs.
class region::writer {
public:
  explicit writer(region& owner) : owner_{owner}, build_{owner.terms_.build} {
    made.options = owner.code_.options;
  }

  std::size_t variable_for(std::size_t place) {
    const auto [found, is_new] = variables_.try_emplace(place, made.variables.size());
    if (const auto& own = owner_.variables_[place]; is_new)
      made.variables.push_back({own.use->name, build_[own.read].of});
    return found->second;
  }

  formula formula_of(node_id root) {
    formula result;
    std::map<node_id, std::uint32_t> places;
    for (const auto id : varying_part(build_, root)) {
      owner_.terms_.count_operation();
      auto step = instruction_of(id);
      for (std::size_t i = 0; i < step.arity; ++i)
        step.operands.at(i) = places.at(build_[id].operands[i]);
      places[id] = static_cast<std::uint32_t>(result.size());
      made.uses_double = made.uses_double || step.result == type::float64;
      result.push_back(step);
    }
    return result;
  }

  std::vector<action> actions_of(const std::vector<draft>& drafts) {
    std::vector<action> actions;
    for (const auto& [code, value, target, body, otherwise] : drafts) {
      made.branches = made.branches || code == op::branch || code == op::loop;
      made.loops = made.loops || code == op::loop;
      actions.push_back(
          {code, code == op::leave || code == op::next ? formula{} : formula_of(value),
           code == op::assign ? variable_for(target) : 0, actions_of(body), actions_of(otherwise)});
    }
    return actions;
  }

  routine made{};
  std::vector<node_id> inputs;
  std::vector<node_id> arrays;

private:
  instruction instruction_of(node_id id) {
    const auto& own = build_[id];
    if (!build_.traits_of(id).varies && !build_.formulas().is_constant(id)) {
      const auto [found, is_new] = input_places_.try_emplace(id, inputs.size());
      if (is_new) {
        inputs.push_back(id);
        made.inputs.push_back(own.of);
      }
      return {.code = op::input, .result = own.of, .subject = found->second};
    }
    if (own.kind == node_kind::carried)
      return {.code = op::variable, .result = own.of, .subject = variable_for(own.subject)};
    if (own.kind != node_kind::lookup)
      return own.step;
    const auto [found, is_new] = array_places_.try_emplace(own.operands[1], made.variables.size());
    if (is_new) {
      // No variable's name can look like this one.
      made.variables.push_back({"[" + std::to_string(arrays.size()), own.of, true, arrays.size()});
      arrays.push_back(own.operands[1]);
    }
    made.checks = made.checks || own.subject != 0;
    return {op::element, own.of,        type::int64, 1,
            {},          found->second, {},          static_cast<std::uint32_t>(own.subject)};
  }

  region& owner_;
  graph_builder& build_;
  std::map<std::size_t, std::size_t> variables_;
  std::map<node_id, std::size_t> input_places_;
  std::map<node_id, std::size_t> array_places_;
};

region::region(graph& code, term_lowering& terms, form_finder& forms,
               const variable_states& outside, std::size_t number)
    : code_{code}, terms_{terms}, forms_{forms}, outside_{outside}, number_{number} {}

void region::lower(const term& tree, const term* result) {
  position_ = tree.position;
  for (const auto& [name, assigned] : facts_of(tree).assigned) {
    const auto& use = *assigned.first;
    if (const auto& before = outside_.at(name); before.is_defined)
      forms_.note(number_, use, before.value);
    node fields{.kind = node_kind::carried,
                .of = forms_.type_of(number_, use),
                .subject = variables_.size(),
                .name = use.name};
    places_.emplace(name, variables_.size());
    variables_.push_back(
        {&use, terms_.build.varying(std::move(fields), forms_.traits_of(number_, use))});
  }
  defined_.resize(variables_.size());
  read_outside_ =
      std::exchange(terms_.read_variable, [this](const term& use) { return read(use); });
  terms_.is_for_each_element = true;
  body_ = tree.code == op::block ? block(tree) : std::vector{statement(tree)};
  if (result != nullptr)
    result_ = terms_.lower(*result);
  terms_.is_for_each_element = false;
  terms_.read_variable = read_outside_;
}

std::optional<node_id> region::read(const term& use) {
  const auto found = places_.find(use.name);
  if (found == places_.end())
    return read_outside_(use);
  auto& own = variables_[found->second];
  if (!defined_[found->second]) {
    read_outside_(use); // It throws if there is no value.
    own.is_read_early = true;
  }
  return own.read;
}

std::vector<region::draft> region::block(const term& statements) {
  std::vector<draft> drafts;
  drafts.reserve(statements.operands.size());
  for (const auto& next : statements.operands)
    drafts.push_back(statement(*next));
  return drafts;
}

region::draft region::statement(const term& tree) {
  auto& build = terms_.build;
  terms_.count_operation();
  if (tree.code == op::loop)
    return loop(tree);
  if (tree.code == op::assign) {
    const auto& use = *tree.operands[0];
    const auto target = places_.at(use.name);
    const auto value = forms_.assigned(use, terms_.lower(*tree.operands[1]));
    forms_.note(number_, use, value);
    defined_[target] = true;
    return {op::assign, build.cast(value, build[variables_[target].read].of), target};
  }
  if (tree.code == op::branch) {
    draft result{op::branch, build.cast(terms_.lower(*tree.operands[0]), type::boolean)};
    auto other_path = defined_;
    result.body = block(*tree.operands[1]);
    defined_.swap(other_path);
    result.otherwise = block(*tree.operands[2]);
    keep_common(defined_, other_path);
    return result;
  }
  if (tree.code == op::leave && !loop_exits_.empty())
    keep_common(loop_exits_.back(), defined_);
  defined_.assign(defined_.size(), true);
  return {tree.code};
}

region::draft region::loop(const term& tree) {
  auto& build = terms_.build;
  draft result{op::loop, build.cast(terms_.lower(*tree.operands[0]), type::boolean)};
  const bool only_breaks =
      build.formulas().is_constant(result.value) && build[result.value].step.value.whole != 0;
  loop_exits_.push_back(only_breaks ? defined_set(defined_.size(), true) : defined_);
  result.body = block(*tree.operands[1]);
  defined_ = std::move(loop_exits_.back());
  loop_exits_.pop_back();
  return result;
}

bool region::need_reads(node_id value, std::vector<bool>& needed) const {
  bool grows = false;
  for (const auto id : varying_part(terms_.build, value)) {
    terms_.count_operation();
    if (const auto& own = terms_.build[id];
        own.kind == node_kind::carried && terms_.build.traits_of(id).varies) {
      grows = grows || !needed[own.subject];
      needed[own.subject] = true;
    }
  }
  return grows;
}

std::vector<region::draft> region::slice(const std::vector<draft>& all, std::vector<bool>& needed,
                                         bool keeps_jumps, bool& grows) const {
  const auto assigns_needed = [&](const auto& self, const draft& tree) -> bool {
    const auto within = [&](const draft& next) { return self(self, next); };
    return tree.code == op::assign
               ? bool{needed[tree.target]}
               : std::any_of(tree.body.begin(), tree.body.end(), within) ||
                     std::any_of(tree.otherwise.begin(), tree.otherwise.end(), within);
  };
  std::vector<draft> kept;
  // Going backwards finds most of what is needed at once.
  for (auto next = all.rbegin(); next != all.rend(); ++next) {
    const auto& [code, value, target, body, otherwise] = *next;
    const bool is_jump = code == op::leave || code == op::next;
    if (is_jump ? !keeps_jumps : code != op::branch && !assigns_needed(assigns_needed, *next))
      continue;
    draft copy{code, value, target, slice(body, needed, keeps_jumps || code == op::loop, grows),
               slice(otherwise, needed, keeps_jumps, grows)};
    if (code == op::branch && copy.body.empty() && copy.otherwise.empty())
      continue;
    if (!is_jump && need_reads(value, needed))
      grows = true;
    kept.push_back(std::move(copy));
  }
  std::reverse(kept.begin(), kept.end());
  return kept;
}

node_id region::make_routine(const std::vector<draft>& body, const std::vector<bool>& needed,
                             node_id result, std::optional<std::size_t> given_out) {
  auto& build = terms_.build;
  std::vector<draft> all;
  for (std::size_t i = 0; i < variables_.size(); ++i) {
    const auto& [use, read, is_read_early] = variables_[i];
    if (needed[i] && (is_read_early || (given_out == i && !defined_[i])))
      all.push_back({op::assign, build.cast(outside_.at(use->name).value, build[read].of), i});
  }
  all.insert(all.end(), body.begin(), body.end());
  writer written{*this};
  written.made.body = written.actions_of(all);
  written.made.result = written.formula_of(result);
  auto operands = written.inputs;
  operands.insert(operands.end(), written.arrays.begin(), written.arrays.end());
  code_.routines.push_back(std::move(written.made));
  build.position = position_;
  const auto is_typed = build.traits_of(result).is_typed;
  const auto id = build.add({.kind = node_kind::routine,
                             .of = build[result].of,
                             .operands = std::move(operands),
                             .subject = code_.routines.size() - 1,
                             .extents = build.broadcast_extents(written.inputs)});
  build.traits_of(id).is_typed = is_typed;
  return id;
}

variable_state region::value_of(std::string_view name) {
  const auto place = places_.at(name);
  std::vector<bool> needed(variables_.size());
  needed[place] = true;
  std::vector<draft> kept;
  for (bool grows = true; std::exchange(grows, false);)
    kept = slice(body_, needed, false, grows);
  return {make_routine(kept, needed, variables_[place].read, place),
          defined_[place] || outside_.at(name).is_defined};
}

node_id region::result() {
  return make_routine(body_, std::vector(variables_.size(), true), terms_.build.settle(result_),
                      std::nullopt);
}

} // namespace compute::detail::lang
