#pragma once

#include "language/routine/routine.hpp"

namespace compute::detail::lang {

/// Builds a formula by the language's typing rules. Equal values are built once, and constants
/// are folded.
class formula_builder {
public:
  /// A value under construction.
  using id = std::uint32_t;

  explicit formula_builder(type real) : real_{real} {}

  /// Adds an `int64` or `float64` whose type is yet to be settled by what it meets.
  id literal(type of, cell value);

  id truth(bool value);

  /// Adds an `input` or a `variable`.
  id read(op code, std::size_t subject, type of);

  id element(std::size_t array, type stored, id index);

  id cast(id value, type to);

  /// Converts a value as the script has asked. If `value` is an array's element that was only made
  /// `real` for want of a declaration, this starts from the stored element.
  id convert_exactly(id value, type to);

  /// Returns an array's element as `real`, and lets `convert_exactly` undo that.
  id default_to_real(id element);

  /// Applies an operator, the conditional, or the built-in function number `subject`.
  id apply(op code, std::span<const id> operands, std::size_t subject = 0);

  type type_of(id value) const { return values_[value].step.result; }

  const instruction& step_of(id value) const { return values_[value].step; }

  bool is_literal(id value) const { return values_[value].is_literal; }

  bool is_constant(id value) const { return values_[value].step.code == op::constant; }

  /// Returns the number of values so far. Their ids count up from zero.
  std::size_t size() const noexcept { return values_.size(); }

  /// Returns what `value` needs. A literal becomes real.
  formula finish(id value);

private:
  struct entry {
    instruction step;
    /// A literal, or a conditional of literals.
    bool is_literal;
  };

  id add(instruction step, bool is_literal = false);
  id combine(op code, type result, type from, std::span<const id> operands,
             std::size_t subject = 0);
  id select(std::span<const id> operands);
  id logical(op code, std::span<const id> operands);
  id fold_literals(op code, std::span<const id> operands, std::size_t subject);
  id settle(id literal, type to);
  type common_type(std::span<const id> operands, bool wants_integers = false) const;

  type real_;
  std::vector<entry> values_;
  std::map<std::array<std::uint64_t, 4>, id> known_;
  std::map<std::pair<id, type>, id> settled_;
  /// The element behind each result of `default_to_real`.
  std::map<id, id> defaulted_;
};

} // namespace compute::detail::lang
