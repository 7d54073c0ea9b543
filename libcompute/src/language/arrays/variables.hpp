#pragma once

#include "language/arrays/term_lowering.hpp"

namespace compute::detail::lang {

/// A variable at one point of a script.
struct variable_state {
  node_id value;
  /// Whether every path to here has given it a value. Else the other paths have left it zero.
  bool is_defined;
};

using variable_states = std::map<std::string_view, variable_state>;

/// What one statement and those inside it do.
struct statement_facts {
  /// A use of each variable that they assign, and how often they do.
  std::map<std::string_view, std::pair<const term*, std::size_t>> assigned{};
  /// The `if` and `while` among them.
  std::size_t controls = 0;
  /// Whether a `break` or `continue` leads out of them.
  bool jumps_out = false;
};

statement_facts facts_of(const term& statement);

/// Finds the one type and number of axes that a variable has throughout a statement.
class form_finder {
public:
  form_finder(term_lowering& terms, findings& found) : terms_{terms}, found_{found} {}

  /// Notes a value that the variable gets within statement number `statement`.
  void note(std::size_t statement, const term& use, node_id value);

  /// These return what has been found so far.
  type type_of(std::size_t statement, const term& use) const;
  std::size_t rank_of(std::size_t statement, const term& use) const;
  graph_builder::traits traits_of(std::size_t statement, const term& use) const;

  /// Returns `value` as an assignment leaves it: in the declared type, its own, or `real`.
  node_id assigned(const term& use, node_id value);

private:
  findings::variable_form find(std::size_t statement, const term& use) const;

  term_lowering& terms_;
  findings& found_;
};

} // namespace compute::detail::lang
