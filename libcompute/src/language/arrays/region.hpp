#pragma once

#include "language/arrays/variables.hpp"

namespace compute::detail::lang {

/// Lowers statements that run for each element. Each variable that they assign becomes a routine
/// of its own, with only the statements that its value depends on.
class region {
public:
  /// `number` is the statement's. `outside` has the variables before it.
  region(graph& code, term_lowering& terms, form_finder& forms, const variable_states& outside,
         std::size_t number);

  /// Lowers a statement, and `result` after it if that is not null.
  void lower(const term& tree, const term* result = nullptr);

  /// Returns a variable's value after the statement.
  variable_state value_of(std::string_view name);

  /// Returns the result. Its routine has all the statements.
  node_id result();

private:
  /// An `action` whose value is still a node.
  struct draft {
    op code;
    node_id value = 0;
    std::size_t target = 0;
    std::vector<draft> body{};
    std::vector<draft> otherwise{};
  };

  struct own_variable {
    const term* use;
    /// What reads it.
    node_id read;
    /// Whether its value from before the statement can be read.
    bool is_read_early = false;
  };

  class writer;

  using defined_set = std::vector<bool>;

  std::optional<node_id> read(const term& use);
  std::vector<draft> block(const term& statements);
  draft statement(const term& tree);
  draft loop(const term& tree);

  /// Marks the variables that `value` reads. Returns whether any of them is new.
  bool need_reads(node_id value, std::vector<bool>& needed) const;

  /// Returns the statements that the `needed` variables depend on, and marks more of them.
  std::vector<draft> slice(const std::vector<draft>& all, std::vector<bool>& needed,
                           bool keeps_jumps, bool& grows) const;

  node_id make_routine(const std::vector<draft>& body, const std::vector<bool>& needed,
                       node_id result, std::optional<std::size_t> given_out);

  graph& code_;
  term_lowering& terms_;
  form_finder& forms_;
  const variable_states& outside_;
  std::size_t number_;
  std::function<std::optional<node_id>(const term&)> read_outside_;
  std::vector<own_variable> variables_;
  std::map<std::string_view, std::size_t> places_;
  defined_set defined_;
  /// For each open loop, what is assigned on all ways out of it so far.
  std::vector<defined_set> loop_exits_;
  std::vector<draft> body_;
  node_id result_ = 0;
  std::size_t position_ = 0;
};

} // namespace compute::detail::lang
