#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace compute::detail::lang {

struct term;
struct access;

using term_ptr = std::shared_ptr<const term>;

} // namespace compute::detail::lang

/// Maths as a tree that is built at run time, to run on the host or as a kernel actor.
namespace compute::expr {

/// The type of a value in a script.
enum class type : std::uint8_t {
  boolean,
  int32,
  int64,
  float32,
  float64,
  real, ///< `float32` or `float64`, as chosen for the script when it runs.
};

/// Returns the type's name in a script's text, such as `long`.
std::string to_string(type of);

/// An input of a transform. Inside a function, one of its parameters.
struct placeholder {
  unsigned number;
};

/// The first input. `_2` and `_3` are the next two.
inline constexpr placeholder _1{1};
inline constexpr placeholder _2{2};
inline constexpr placeholder _3{3};

/// The type of `pi`.
struct pi_constant {};

/// π, in the precision of the operand that it meets.
inline constexpr pi_constant pi{};

/// An immutable tree. Copies share it, and what is shared is computed once.
class expression {
public:
  /// Makes a literal, which takes the type of the operand that it meets.
  expression(double number);

  template <std::integral T>
  expression(T value) {
    if constexpr (std::same_as<T, bool>)
      *this = truth(value);
    else if (std::cmp_greater(+value, std::numeric_limits<std::int64_t>::max()))
      *this = static_cast<double>(value);
    else
      *this = whole(static_cast<std::int64_t>(value));
  }

  expression(placeholder input);

  expression(pi_constant);

  // Moves copy, so that no expression is ever empty.
  expression(const expression&) = default;
  expression& operator=(const expression&) = default;

  /// Makes the `long` literal that has these bits, as a hexadecimal number does in text. A plain
  /// integer above `INT64_MAX` makes a real literal instead.
  static expression bit_pattern(std::uint64_t bits) {
    return whole(static_cast<std::int64_t>(bits));
  }

  /// Indexes an array in a script of whole arrays. Several indices stand in braces: `x[{0, -1}]`.
  expression operator[](const expression& index) const;
  expression operator[](std::initializer_list<expression> indices) const;

private:
  friend detail::lang::access;

  explicit expression(detail::lang::term_ptr root) : root_{std::move(root)} {}

  static expression truth(bool holds);
  static expression whole(std::int64_t number);

  detail::lang::term_ptr root_;
};

/// A named array that expressions read. An index out of range gives zero.
class array {
public:
  /// Takes the name by which `table` or `inputs` binds it.
  explicit array(std::string name, type element = type::real)
      : name_{std::move(name)}, element_{element} {}

  const std::string& name() const noexcept { return name_; }

  /// Reads an element.
  expression operator[](const expression& index) const;

private:
  std::string name_;
  type element_;
};

/// A named function of one to three arguments, which its body knows as `_1`, `_2` and `_3`.
class function {
public:
  /// Defines it. `arity` is the number of its arguments.
  function(std::string name, unsigned arity, const expression& body);

  /// Calls it.
  template <std::convertible_to<expression>... Arguments>
  expression operator()(const Arguments&... arguments) const {
    return call({expression{arguments}...});
  }

private:
  expression call(const std::vector<expression>& arguments) const;

  detail::lang::term_ptr definition_;
};

/// The conditional, `condition ? then : otherwise`.
expression if_else(const expression& condition, const expression& then,
                   const expression& otherwise);

/// Converts a value. A real becomes the nearest integer towards zero that fits, and NaN zero.
expression cast(type to, const expression& x);

/// @{
/// One of C's operators. It builds a tree, and computes nothing.
expression operator+(const expression& x);
expression operator-(const expression& x);
expression operator!(const expression& x);
expression operator~(const expression& x);

expression operator*(const expression& x, const expression& y);
expression operator/(const expression& x, const expression& y);
expression operator%(const expression& x, const expression& y);
expression operator+(const expression& x, const expression& y);
expression operator-(const expression& x, const expression& y);
expression operator<<(const expression& x, const expression& y);
expression operator>>(const expression& x, const expression& y);
expression operator<(const expression& x, const expression& y);
expression operator<=(const expression& x, const expression& y);
expression operator>(const expression& x, const expression& y);
expression operator>=(const expression& x, const expression& y);
expression operator==(const expression& x, const expression& y);
expression operator!=(const expression& x, const expression& y);
expression operator&(const expression& x, const expression& y);
expression operator^(const expression& x, const expression& y);
expression operator|(const expression& x, const expression& y);
expression operator&&(const expression& x, const expression& y);
expression operator||(const expression& x, const expression& y);
/// @}

} // namespace compute::expr
