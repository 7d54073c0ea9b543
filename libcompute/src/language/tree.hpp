#pragma once

#include "compute/expr/script.hpp"
#include "compute/values/errc.hpp"

#include <array>
#include <map>
#include <span>
#include <string_view>
#include <unordered_map>

/// The expression language. Trees can be very deep, so nothing here recurses over an expression.
namespace compute::detail::lang {

using expr::type;

/// The most parentheses, calls and prefix operators around a term in text.
inline constexpr std::size_t max_nesting = 256;
/// The most `if`, `else if` and `while` around a statement.
inline constexpr std::size_t max_statement_nesting = 200;
inline constexpr std::size_t max_tokens = 1'000'000;
/// The most distinct operations and statements, with all calls expanded.
inline constexpr std::size_t max_operations = 200'000;

/// What a term is. The comments list its fields and operands.
enum class op : std::uint8_t {
  constant, ///< `value`, `declared`: `boolean`, or `int64` or `float64` for a literal.
  pi,
  input,      ///< `number`, from 1.
  variable,   ///< `name`, `declared`.
  element,    ///< `name`, `declared`; the index.
  cast,       ///< `declared`; the value.
  builtin,    ///< `number`, the place in `builtins()`; the arguments.
  call,       ///< `name`, `callee` unless it is found by name; the arguments.
  array_call, ///< `name` of a function of whole arrays; the arguments.
  subscript,  ///< The array, and an index for each axis.
  tuple,      ///< Its parts.
  keyword,    ///< `name`; the value of that argument.
  slice,      ///< The start, the stop and the step.
  omitted,    ///< A part of a slice that is not given.
  ellipsis,
  select, ///< The condition and both values.
  negate,
  logical_not,
  bit_not,
  multiply,
  product, ///< `@`.
  divide,
  remainder,
  add,
  subtract,
  shift_left,
  shift_right,
  less,
  less_equal,
  greater,
  greater_equal,
  equal,
  not_equal,
  bit_and,
  bit_xor,
  bit_or,
  logical_and,
  logical_or,
  block,      ///< Statements, none of them a block.
  assign,     ///< The variable and the value.
  branch,     ///< The condition and two blocks.
  loop,       ///< The condition and a block.
  leave,      ///< `break`.
  next,       ///< `continue`.
  definition, ///< `name`, `number` of parameters; the body.
  script,     ///< `name`, the text if it was parsed; a block, the result or an empty block,
              ///< and any definitions.
};

/// A number of any type. Integers and bools use `whole`, floats and doubles `real`.
struct cell {
  std::int64_t whole = 0;
  double real = 0;
};

struct term_fields {
  op code;
  std::vector<term_ptr> operands{};
  type declared = type::real;
  cell value{};
  std::size_t number = 0;
  std::string name{};
  term_ptr callee{};
  // These two are no part of what makes trees identical.
  /// Where it stands in its script's text.
  std::size_t position = 0;
  /// Whether that text declares the name, which matters for one that is `real`.
  bool is_declared = false;
};

struct term : term_fields {
  explicit term(term_fields fields) : term_fields{std::move(fields)} {}

  term(const term&) = delete;
  term& operator=(const term&) = delete;

  ~term();
};

term_ptr make_term(term_fields fields);

term_ptr make_literal(std::int64_t value);

term_ptr make_literal(double value);

/// Applies an operator. The negative of a literal is a literal.
term_ptr make_operation(op code, std::vector<term_ptr> operands, std::size_t position = 0);

/// Indexes `base`. One plain index on a name gives an `element`.
term_ptr make_subscript(const term_ptr& base, std::vector<term_ptr> indices,
                        std::size_t position = 0);

/// Makes a block, with the statements of any blocks among `statements` in their place.
term_ptr make_block(const std::vector<term_ptr>& statements);

/// Opens the public types.
struct access {
  template <class T>
  static const term_ptr& root(const T& tree) noexcept {
    return tree.root_;
  }

  template <class T = expr::expression>
  static T wrap(term_ptr root) {
    return T(std::move(root));
  }
};

/// How an operator is written. Those of higher precedence bind more tightly.
struct notation {
  op code;
  std::string_view symbol;
  int precedence;
};

inline constexpr int prefix_precedence = 11;

std::span<const notation> operators() noexcept;

/// Returns null for what is not a prefix or infix operator.
const notation* notation_of(op code) noexcept;

inline bool is_comparison(op code) noexcept {
  return code >= op::less && code <= op::not_equal;
}

/// Tells whether a term has a meaning only in a script of whole arrays.
inline bool needs_whole_arrays(op code) noexcept {
  return (code >= op::array_call && code <= op::ellipsis) || code == op::product;
}

/// Tells whether an operator takes integers alone.
inline bool is_bitwise(op code) noexcept {
  return code == op::bit_not || code == op::shift_left || code == op::shift_right ||
         (code >= op::bit_and && code <= op::bit_or);
}

/// Tells whether `child`, as operand `place` of `parent`, needs parentheses or is clearer in them.
bool wants_parentheses(op parent, std::size_t place, op child) noexcept;

/// Lists the distinct terms under `root`, each after its operands and its callee.
std::vector<const term*> post_order(const term& root);

/// Numbers trees so that equal ones get equal numbers. Calls are compared by name.
class tree_numbers {
public:
  /// `terms` must be in post-order.
  void add(std::span<const term* const> terms);

  std::size_t operator[](const term& tree) const { return numbers_.at(&tree); }

private:
  std::map<std::pair<std::vector<std::uint64_t>, std::string_view>, std::size_t> known_;
  std::unordered_map<const term*, std::size_t> numbers_;
};

[[noreturn]] void refuse(const std::string& reason);

} // namespace compute::detail::lang
