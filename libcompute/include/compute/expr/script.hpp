#pragma once

#include "compute/expr/expression.hpp"
#include "compute/values/precision.hpp"

#include <initializer_list>
#include <optional>

namespace compute::expr {

/// One statement, or a block of them in braces: `{x = 0, while_(x < 9, ++x)}`.
class [[nodiscard]] statement {
public:
  statement(std::initializer_list<statement> block = {});

  statement(const std::vector<statement>& block);

  // Moves copy, so that no statement is ever empty.
  statement(const statement&) = default;
  statement& operator=(const statement&) = default;

private:
  friend detail::lang::access;

  explicit statement(detail::lang::term_ptr root) : root_{std::move(root)} {}

  detail::lang::term_ptr root_;
};

/// A named value. The name may be any text. Assignment changes nothing here: it makes a statement.
class variable : public expression {
public:
  /// Takes the name by which `parameter` or `inputs` binds it.
  explicit variable(std::string name, type declared = type::real);

  variable(const variable&) = default;

  const std::string& name() const noexcept;

  statement operator=(const expression& source) const;
  statement operator=(const variable& source) const;

  statement operator+=(const expression& value) const { return *this = *this + value; }

  statement operator-=(const expression& value) const { return *this = *this - value; }

  statement operator*=(const expression& value) const { return *this = *this * value; }

  statement operator/=(const expression& value) const { return *this = *this / value; }

  statement operator++() const { return *this += 1; }

  statement operator--() const { return *this -= 1; }
};

/// What `if_` returns: a statement that can take an `else_`.
class [[nodiscard]] if_statement : public statement {
public:
  /// Adds the branch for a false condition.
  statement else_(const statement& otherwise) const;

private:
  friend if_statement if_(const expression& condition, const statement& then);

  explicit if_statement(const statement& branch) : statement(branch) {}
};

/// Runs `then` if the condition holds.
if_statement if_(const expression& condition, const statement& then);

/// Runs `body` as long as the condition holds, up to `options::step_limit`.
statement while_(const expression& condition, const statement& body);

/// Leaves the innermost loop.
statement break_();

/// Starts the next turn of the innermost loop.
statement continue_();

/// What runs: statements, and then an expression that gives the result. Either can be missing.
class script {
public:
  template <std::convertible_to<expression> Result>
  script(const Result& result) : script(statement{}, result) {}

  script(const statement& body);

  script(const statement& body, const expression& result);

  // Moves copy, so that no script is ever empty.
  script(const script&) = default;
  script& operator=(const script&) = default;

private:
  friend detail::lang::access;

  explicit script(detail::lang::term_ptr root) : root_{std::move(root)} {}

  detail::lang::term_ptr root_;
};

/// Returns text that `parse` reads back as the same script, with its functions and declarations.
std::string to_string(const script& code);

/// Tells whether two scripts are the same tree, with the same functions.
bool identical(const script& x, const script& y);

/// How a script runs.
struct options {
  /// What `type::real` stands for: `float32` or `float64`. By default it is `float64`, except in a
  /// transform whose roles hold `float` and no `double`.
  type real = type::real;
  /// The most turns that all loops together may take, for one element.
  std::uint64_t step_limit = 10'000'000;
  /// Lets a device fuse, reorder and approximate, and assume that there is no infinity or NaN.
  bool fast_math = false;
  /// How `@` multiplies floats. By default, two factors of one 16-bit type take that type's
  /// precision, and all others `full`.
  std::optional<matmul_precision> precision{};
};

} // namespace compute::expr
