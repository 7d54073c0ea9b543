// Lowers a script's statements to blocks.

#include "language/arrays/region.hpp"
#include "language/lexer.hpp"
#include "language/parser.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail::lang {

namespace {

/// One pass over a script.
class script_pass {
public:
  script_pass(graph& code, const term& root, const symbols& names, const array_environment& with,
              findings& found, std::size_t& operations)
      : code_{code}, root_{root}, with_{with}, found_{found}, terms_{code, root,  names,
                                                                     with, found, operations},
        build_{terms_.build}, forms_{terms_, found}, facts_{facts_of(*root.operands[0])} {
    for (const auto& [name, use] : names.variables) {
      if (const auto value = terms_.bound_value(*use))
        variables_.emplace(name, variable_state{*value, true});
      else if (facts_.assigned.contains(name))
        variables_.emplace(name, variable_state{forms_.assigned(*use, build_.whole(0)), false});
    }
    terms_.read_variable = [this](const term& use) { return read(use); };
  }

  /// Returns the first error, which a later pass need not have.
  std::optional<std::string> run() {
    if (facts_.jumps_out)
      refuse("'break' or 'continue' is outside of a loop");
    const auto& body = *root_.operands[0];
    const auto* const last =
        root_.operands[1]->code != op::block ? root_.operands[1].get() : nullptr;
    std::optional<node_id> result;
    if (code_.is_element_wise && facts_.controls > 0) {
      region all{code_, terms_, forms_, variables_, 0};
      all.lower(body, last);
      result = last != nullptr ? std::optional{all.result()} : std::nullopt;
      auto after = variables_;
      for (const auto& [name, stored, narrow] : with_.outputs)
        if (name && facts_.assigned.contains(*name))
          after.at(*name) = all.value_of(*name);
      variables_ = std::move(after);
    } else {
      block(body);
      result = last != nullptr ? std::optional{terms_.lower(*last)} : std::nullopt;
    }
    build_.position = last != nullptr ? last->position : 0;
    for (const auto& wanted : with_.outputs)
      give_out(wanted, result);
    terms_.notice_divisions();
    return terms_.error;
  }

  /// Marks the values of the variables, whose shapes must fit even if no result needs them.
  std::vector<bool> assigned_values() {
    std::vector<bool> marks(code_.nodes.size());
    for (node_id id = 0; id < marks.size(); ++id)
      marks[id] = !code_[id].name.empty() && !build_.traits_of(id).varies;
    return marks;
  }

private:
  /// The cells of an `if` or a `while` on whole arrays.
  struct open_statement {
    struct carried {
      const term* use;
      std::size_t cell;
      /// A node with the cell's type and shape.
      node_id form;
      /// Whether its one assignment is all that it can hold.
      bool is_temporary;
      /// Whether all ways to the statement's end so far have given it a value.
      bool is_defined = true;
    };

    const term& tree;
    std::size_t number;
    std::map<std::string_view, carried> cells{};
    std::size_t first_block = 0;
    /// The blocks that jump to the statement's end.
    std::vector<std::size_t> exits{};
  };

  std::optional<node_id> read(const term& use) {
    const auto found = variables_.find(use.name);
    if (found == variables_.end())
      return std::nullopt;
    if (!found->second.is_defined)
      refuse(mention(use.name) +
             " is unbound: neither given nor assigned on every path before use");
    return found->second.value;
  }

  void give_out(const wanted_output& wanted, std::optional<node_id> result) {
    if (!wanted.name && !result)
      refuse_missing_result();
    if (wanted.name && !variables_.contains(*wanted.name))
      refuse(fmt::format("the script has no variable {}", mention(*wanted.name)));
    auto value = wanted.name ? variables_.at(*wanted.name).value : *result;
    // Numbers would silently become 0 and 1.
    if (wanted.stored == type::boolean && build_[value].of != type::boolean)
      terms_.note_error(build_.position, "a uchar output holds a bool, but the script gives " +
                                             to_string(build_[build_.settle(value)].of));
    value = wanted.stored ? build_.convert(value, *wanted.stored) : build_.settle(value);
    if (code_.is_element_wise && !wanted.name)
      value = build_.broadcast(value, terms_.inputs);
    code_.outputs.push_back(build_.store(value));
    code_.nodes.back().name = wanted.name.value_or("result");
    code_.nodes.back().narrow = wanted.narrow;
  }

  void block(const term& statements) {
    for (const auto& next : statements.operands) {
      terms_.count_operation();
      if (next->code == op::assign)
        assign(*next->operands[0], {terms_.lower(*next->operands[1]), true});
      else if (next->code == op::leave || next->code == op::next)
        jump(next->code);
      else
        control(*next);
    }
  }

  void assign(const term& use, variable_state state) {
    build_.position = use.position;
    auto value = forms_.assigned(use, state.value);
    if (code_[value].name.empty() && !build_.formulas().is_constant(value))
      code_.nodes[value].name = use.name;
    // Throughout a loop a variable has one type and one shape.
    if (const auto* const own = loops_.empty() ? nullptr : &loops_.front()->cells.at(use.name);
        own != nullptr && !own->is_temporary) {
      if (build_[value].rank() < build_[own->form].rank() && !build_[value].is_known)
        terms_.notice(fmt::format("{} has one shape throughout a loop, so this value is broadcast "
                                  "to {} axes; another name would keep its shape",
                                  mention(use.name), build_[own->form].rank()));
      value = fitted(*loops_.front(), *own, value);
    }
    variables_.at(use.name) = {value, state.is_defined};
  }

  /// Returns `value` in the type and the shape of a cell, which grow to hold it.
  node_id fitted(const open_statement& statement, const open_statement::carried& own,
                 node_id value) {
    forms_.note(statement.number, *own.use, value);
    code_.cells[own.cell].sources.push_back(value);
    return build_.broadcast(build_.cast(value, forms_.type_of(statement.number, *own.use)),
                            {own.form});
  }

  void control(const term& tree) {
    const auto number = ++statements_;
    const auto facts = facts_of(tree);
    // Finding this out at once saves a pass for each such statement.
    if (found_.met.insert(number).second && build_[terms_.lower(*tree.operands[0])].rank() > 0)
      found_.element_wise.insert(number);
    if (!found_.element_wise.contains(number)) {
      open_statement statement{tree, number};
      for (const auto& [name, assigned] : facts.assigned)
        add_cell(statement, *assigned.first, assigned.second);
      if (tree.code == op::loop)
        loop(statement);
      else
        branch(statement);
      return;
    }
    statements_ += facts.controls - 1;
    if (facts.jumps_out) {
      found_.element_wise.insert(loops_.back()->number);
      return;
    }
    const auto before = variables_;
    region each{code_, terms_, forms_, before, number};
    each.lower(tree);
    for (const auto& [name, assigned] : facts.assigned)
      assign(*assigned.first, each.value_of(name));
  }

  /// Gives a cell's node the type and the axes that have been found for it so far.
  void update_form(node& fields, const open_statement& statement, const term& use) {
    fields.of = forms_.type_of(statement.number, use);
    while (fields.rank() < forms_.rank_of(statement.number, use))
      fields.extents.push_back(build_.new_extent());
  }

  void add_cell(open_statement& statement, const term& use, std::size_t assignments) {
    terms_.count_operation();
    node fields{.kind = node_kind::carried,
                .subject = code_.cells.size(),
                .name = use.name,
                .is_form = true};
    update_form(fields, statement, use);
    code_.cells.push_back(
        {use.name, fields.of, fields.rank(), use.position, statement.tree.code == op::loop});
    const bool is_temporary = assignments == 1 && !variables_.at(use.name).is_defined;
    statement.cells.emplace(use.name, open_statement::carried{&use, code_.cells.size() - 1,
                                                              build_.add(fields), is_temporary});
  }

  /// Ends the current block with the updates of a statement's cells, and perhaps with its test.
  lang::block& end_block(open_statement& statement, bool tests, bool may_exit) {
    std::vector<std::pair<std::size_t, node_id>> updates;
    std::optional<node_id> condition;
    for (auto& [name, own] : statement.cells) {
      auto& [value, is_defined] = variables_.at(name);
      own.is_defined = own.is_defined && (is_defined || !may_exit);
      if (build_[value].kind == node_kind::carried && build_[value].subject == own.cell)
        continue;
      build_.position = own.use->position;
      value = fitted(statement, own, value);
      updates.emplace_back(own.cell, value);
    }
    if (tests)
      condition = test(statement);
    for (auto& [target, value] : updates) {
      value = build_.store(value);
      code_.nodes[value].name = code_.cells[target].name;
    }
    auto& ended = code_.blocks.back();
    ended.updates = std::move(updates);
    ended.condition = condition;
    return ended;
  }

  node_id test(const open_statement& statement) {
    auto condition = build_.cast(terms_.lower(*statement.tree.operands[0]), type::boolean);
    if (build_[condition].rank() > 0) {
      found_.element_wise.insert(statement.number);
      condition = build_.truth(false);
    }
    const auto stored = build_.store(condition);
    code_.nodes[stored].name = "condition";
    return stored;
  }

  /// Has the variables of a statement read their cells, in a block that has just begun.
  void read_cells(const open_statement& statement, bool is_end) {
    for (const auto& [name, own] : statement.cells) {
      auto& state = variables_.at(name);
      auto fields = build_[own.form];
      fields.is_form = false;
      update_form(fields, statement, *own.use);
      state.value = build_.add(std::move(fields));
      build_.traits_of(state.value) = forms_.traits_of(statement.number, *own.use);
      state.is_defined = is_end ? own.is_defined : state.is_defined;
    }
  }

  void finish(const open_statement& statement, const variable_states& before) {
    const auto end = build_.begin_block(statement.first_block);
    for (const auto from : statement.exits) {
      auto& ended = code_.blocks[from];
      (ended.condition ? ended.if_false : ended.if_true) = end;
    }
    variables_ = before;
    read_cells(statement, true);
  }

  void branch(open_statement& statement) {
    const auto start = build_.current_block();
    const auto condition = test(statement);
    code_.blocks[start].condition = condition;
    const auto before = variables_;
    statement.first_block = start + 1;
    for (const bool holds : {true, false}) {
      const auto first = build_.begin_block(statement.first_block);
      (holds ? code_.blocks[start].if_true : code_.blocks[start].if_false) = first;
      variables_ = before;
      block(*statement.tree.operands[holds ? 1 : 2]);
      end_block(statement, false, true);
      statement.exits.push_back(build_.current_block());
    }
    finish(statement, before);
  }

  /// Ends a block with the test for another turn.
  void end_turn(open_statement& statement) {
    const auto& condition = *statement.tree.operands[0];
    const bool always = condition.code == op::constant && condition.value.whole != 0;
    auto& ended = end_block(statement, true, !always);
    ended.if_true = statement.first_block;
    ended.begins_turn = true;
    statement.exits.push_back(build_.current_block());
  }

  void loop(open_statement& statement) {
    const auto before = variables_;
    statement.first_block = build_.current_block() + 1;
    end_turn(statement);
    build_.begin_block();
    read_cells(statement, false);
    loops_.push_back(&statement);
    block(*statement.tree.operands[1]);
    loops_.pop_back();
    end_turn(statement);
    finish(statement, before);
  }

  void jump(op code) {
    auto& statement = *loops_.back();
    const auto before = variables_;
    if (code == op::next) {
      end_turn(statement);
    } else {
      end_block(statement, false, true);
      statement.exits.push_back(build_.current_block());
    }
    // Nothing reaches what follows.
    build_.begin_block();
    variables_ = before;
    for (auto& [name, state] : variables_)
      state.is_defined = true;
  }

  graph& code_;
  const term& root_;
  const array_environment& with_;
  findings& found_;
  term_lowering terms_;
  graph_builder& build_;
  form_finder forms_;
  statement_facts facts_;
  variable_states variables_;
  /// The loops on whole arrays around the current statement.
  std::vector<open_statement*> loops_;
  std::size_t statements_ = 0;
};

type real_for(const symbols& names, const array_environment& with) {
  if (with.options.real != type::real && !is_real(with.options.real))
    throw failure{errc::invalid_argument, "the real type must be float or double"};
  if (with.options.real != type::real)
    return with.options.real;
  std::vector<type> types;
  for (const auto& [name, stored, rank, constant, is_sparse, narrow] : with.bindings)
    if (rank && (!name || is_sparse || names.bare.contains(*name)))
      types.push_back(stored);
  return default_real(types);
}

/// Drops the nodes that neither a result nor the check of a shape needs.
void drop_unused(graph& code, const std::vector<bool>& is_checked) {
  auto used = is_checked;
  const auto use = [&](node_id id) { used[id] = true; };
  const auto for_each_root = [&](auto visit) {
    std::for_each(code.outputs.begin(), code.outputs.end(), visit);
    for (auto& next : code.cells)
      std::for_each(next.sources.begin(), next.sources.end(), visit);
    for (auto& [position, length, indices, has_keys] : code.sites) {
      visit(length);
      if (indices)
        visit(*indices);
    }
    for (auto& next : code.blocks) {
      for (auto& update : next.updates)
        visit(update.second);
      if (next.condition)
        visit(*next.condition);
    }
  };
  for_each_root(use);
  for (auto i = code.nodes.size(); i-- > 0;) {
    if (used[i]) {
      std::for_each(code.nodes[i].operands.begin(), code.nodes[i].operands.end(), use);
      std::for_each(code.nodes[i].guides.begin(), code.nodes[i].guides.end(), use);
    }
  }
  std::vector<node_id> moved_to(used.size());
  const auto move = [&](node_id& id) { id = moved_to[id]; };
  std::vector<node> kept;
  for (std::size_t i = 0; i < used.size(); ++i) {
    if (!used[i])
      continue;
    moved_to[i] = static_cast<node_id>(kept.size());
    auto& next = kept.emplace_back(std::move(code.nodes[i]));
    std::for_each(next.operands.begin(), next.operands.end(), move);
    std::for_each(next.guides.begin(), next.guides.end(), move);
  }
  code.nodes = std::move(kept);
  for_each_root(move);
}

void check_sparse_uses(const graph& code) {
  for (const auto& own : code.nodes)
    for (const auto id :
         std::span{own.operands}.subspan(own.kind == node_kind::sparse_product ? 1 : 0))
      if (code.is_sparse(id))
        refuse(code.located(
            own.position,
            fmt::format("{0} is sparse, and so can only stand on the left of '@', as in "
                        "2 * ({1} @ x) or {1} @ ({1} @ x), or in size({1}, 0)",
                        mention(code[id].name), name_of(code, id))));
}

} // namespace

bool is_element_wise(const expr::script& code, const std::set<std::string_view>& arrays) {
  const auto names = check_names(code);
  const auto is_array = [&](const auto& entry) { return arrays.contains(entry.first); };
  const auto is_flat = [&](const auto& entry) { return !names.bare.contains(entry.first); };
  const auto adds_axis = [&](const term* tree) {
    return tree->code == op::element && tree->operands[0]->code == op::variable &&
           tree->operands[0]->name == "None" && !names.assigned.contains("None");
  };
  const auto terms = post_order(*access::root(code));
  return names.whole == nullptr && std::none_of(names.bare.begin(), names.bare.end(), is_array) &&
         std::all_of(names.indexed.begin(), names.indexed.end(), is_flat) &&
         std::none_of(terms.begin(), terms.end(), adds_axis);
}

graph lower_arrays(const expr::script& code, const array_environment& with) {
  if (access::root(code)->name.empty()) {
    // Errors show the text, so a tree from C++ gets some.
    check_names(code);
    if (const auto text = to_string(code); !text.empty())
      return lower_arrays(parse(text), with);
  }
  const auto& root = *access::root(code);
  const auto names = check_names(code);
  graph blank{.text = root.name, .bindings = with.bindings, .options = with.options};
  blank.options.real = real_for(names, with);
  std::set<std::string_view> arrays;
  for (const auto& next : with.bindings)
    if (next.name && next.rank)
      arrays.insert(*next.name);
  blank.is_element_wise = is_element_wise(code, arrays);
  findings found;
  for (std::size_t operations = 0;;) {
    const auto before = found;
    auto result = blank;
    script_pass pass{result, root, names, with, found, operations};
    const auto error = pass.run();
    if (found != before)
      continue;
    if (error)
      refuse(*error);
    // The text has been parsed before, perhaps on another node.
    if (root.name.find("//") != std::string::npos)
      parse(root.name, &result.notices);
    widen_where_needed(result);
    drop_unused(result, pass.assigned_values());
    check_sparse_uses(result);
    mark_live(result);
    return result;
  }
}

} // namespace compute::detail::lang
