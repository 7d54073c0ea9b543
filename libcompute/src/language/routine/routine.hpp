#pragma once

#include "compute/values/element.hpp"
#include "language/tree.hpp"

#include <optional>

// A script as both back ends take it: checked, with every type known, calls expanded, constants
// folded, and conversions spelled out.

namespace compute::detail::lang {

/// Computes one value. `code` is one of an expression's, but neither `pi` nor `call`.
struct instruction {
  op code;
  type result;
  /// The type of the last operand. All have this type, but for the condition of a `select`.
  type from = type::boolean;
  std::uint8_t arity = 0;
  /// Places of earlier instructions in the same formula.
  std::array<std::uint32_t, 3> operands{};
  /// The place of the input, variable, array or built-in function.
  std::size_t subject = 0;
  cell value{};
  /// If not zero, an `element` counts a negative index from the end, and reports one that is out of
  /// range under this number.
  std::uint32_t check = 0;
};

/// Instructions without effects. The last gives the value, and needs all others.
using formula = std::vector<instruction>;

/// A statement: `assign`, `branch`, `loop`, `leave` or `next`.
struct action {
  op code;
  /// What is assigned, or the condition.
  formula value{};
  std::size_t target = 0;
  std::vector<action> body{};
  std::vector<action> otherwise{};
};

/// A variable or array that gets its value from outside.
struct binding {
  std::string name;
  bool is_array = false;
  /// The type in which that value comes.
  type stored = type::float64;
};

/// What a script is run with.
struct environment {
  /// The types of `_1`, `_2` and `_3`.
  std::vector<type> inputs{};
  std::vector<binding> bindings{};
  /// If set, there must be a result, and it is converted to this type.
  std::optional<type> result{};
  expr::options options{};
};

struct variable {
  std::string name;
  /// For an array, the type in which it is stored.
  type held;
  bool is_array = false;
  /// Its place among the environment's bindings.
  std::optional<std::size_t> bound_to{};
};

struct routine {
  std::vector<type> inputs;
  std::vector<variable> variables{};
  std::vector<action> body{};
  /// Empty if the script has no result.
  formula result{};
  expr::options options{};
  bool branches = false;
  bool loops = false;
  bool uses_double = false;
  /// Whether an instruction has a `check`.
  bool checks = false;

  type result_type() const { return result.back().result; }
};

/// Checks a script and gives it types, or throws a `failure`.
routine lower(const expr::script& code, const environment& with);

[[noreturn]] void refuse_missing_result();

/// Returns the error for loops that have passed their limit.
failure too_many_steps(std::uint64_t limit);

[[noreturn]] void throw_too_many_steps(std::uint64_t limit);

inline bool is_real(type of) noexcept {
  return of >= type::float32;
}

/// Returns how arrays hold a type. A bool is a byte.
element_type storage_of(type of) noexcept;

/// The inverse of `storage_of`.
std::optional<type> type_stored_as(const element_type& stored) noexcept;

/// Returns what `real` is by default: `float32` if `given` has that and no `float64`.
type default_real(std::span<const type> given) noexcept;

} // namespace compute::detail::lang
