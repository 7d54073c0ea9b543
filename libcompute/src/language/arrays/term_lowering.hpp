#pragma once

#include "language/arrays/library.hpp"
#include "language/checker.hpp"

#include <functional>

namespace compute::detail::lang {

/// What the passes over a script have found out. A loop can make a variable an array after its
/// first use, so the script is lowered again until a pass finds nothing new.
struct findings {
  /// What a variable is throughout one statement.
  struct variable_form {
    /// The widest type of its values that are made from whole arrays.
    std::optional<type> typed{};
    /// What its other values need: a real, or more than a bool.
    bool needs_real = false;
    bool needs_number = false;
    std::size_t rank = 0;

    friend bool operator==(const variable_form&, const variable_form&) = default;
  };

  /// By the statement's number and the variable's name.
  std::map<std::pair<std::size_t, std::string_view>, variable_form> forms{};
  /// The statements that run for each element.
  std::set<std::size_t> element_wise{};
  /// The statements that an earlier pass has met.
  std::set<std::size_t> met{};
  /// The bindings of the numbers that are `long`, as they are used as sizes.
  std::set<std::size_t> counted{};

  friend bool operator==(const findings&, const findings&) = default;
};

/// Lowers the expressions of a script, in one pass over it.
class term_lowering {
public:
  /// `operations` counts through all passes.
  term_lowering(graph& code, const term& root, const symbols& names, const array_environment& with,
                findings& found, std::size_t& operations);

  node_id lower(const term& root);

  /// Returns the value that a name is bound to, unless it is only read by flat indices.
  std::optional<node_id> bound_value(const term& use);

  /// Returns the type that a name is declared with.
  std::optional<type> declared_type(const term& use) const;

  /// Keeps the first error. Lowering goes on, since a later pass may not have it.
  void note_error(std::size_t position, const std::string& reason);

  void count_operation();

  /// Tells the user about what stands at the builder's position.
  void notice(const std::string& text);

  /// Does so for the divisions of integers that no size is made from. Call it last.
  void notice_divisions();

  graph_builder build;
  /// Returns a variable's current value, or nothing if the script never defines it.
  std::function<std::optional<node_id>(const term& use)> read_variable;
  /// Whether the current statement runs for each element.
  bool is_for_each_element = false;
  /// `_1`, `_2` and `_3`.
  std::vector<node_id> inputs;
  std::optional<std::string> error;

private:
  /// The outermost expression, a function's body with certain arguments, or a guarded operand.
  struct scope {
    std::vector<node_id> arguments;
    /// The call, if the body is built in and so has no place in the text.
    std::optional<std::size_t> position{};
    /// Whether its values matter, if that depends on a condition.
    std::optional<node_id> guard{};
    std::unordered_map<const term*, item> values{};
  };

  void bind(std::size_t index);
  bool is_flat(std::string_view name) const;
  const term* body_of(const term& tree, std::span<const item> operands) const;
  item item_of(const term& tree, std::span<const item> operands, const scope& within);
  item named(const term& use);
  node_id element(const term& tree, const item& index);
  node_id indexed(node_id array, std::span<const item> indices);
  node_id operation(const term& tree, std::span<const item> operands);
  std::size_t function_for(const term& call, node_id first) const;
  std::optional<node_id> guard_of(const term& tree, std::size_t place, const scope& within);
  void guard_indices(const term& tree, node_id guard, std::span<item> operands);

  graph& code_;
  const symbols& names_;
  const array_environment& with_;
  findings& found_;
  std::size_t& operations_;
  std::size_t own_operations_ = 0;
  array_library library_;
  std::map<std::string_view, node_id> bound_;
  std::set<std::size_t> noticed_;
  /// By their positions.
  std::map<std::size_t, node_id> divisions_;
  /// The terms that have a checked index in them.
  std::set<const term*> indexing_;
};

/// Tells whether a name means Python's `None`, `True` or `False` unless the script defines it.
inline bool is_python_word(std::string_view name) noexcept {
  return name == "None" || name == "True" || name == "False";
}

} // namespace compute::detail::lang
