#include "compute/expr/expression.hpp"

#include "language/tree.hpp"

namespace compute::expr {

namespace lang = detail::lang;

using lang::access;
using lang::op;

namespace {

template <class... Operands>
expression operation(op code, const Operands&... operands) {
  return access::wrap(lang::make_operation(code, {access::root(operands)...}));
}

} // namespace

std::string to_string(type of) {
  static constexpr std::array names{"bool", "int", "long", "float", "double", "real"};
  return names.at(static_cast<std::size_t>(of));
}

expression::expression(double number) : root_{lang::make_literal(number)} {}

expression::expression(placeholder input)
    : root_{lang::make_term({.code = op::input, .number = input.number})} {}

expression::expression(pi_constant) : root_{lang::make_term({op::pi})} {}

expression expression::truth(bool holds) {
  return access::wrap(lang::make_term(
      {.code = op::constant, .declared = type::boolean, .value = {.whole = holds ? 1 : 0}}));
}

expression expression::whole(std::int64_t number) {
  return access::wrap(lang::make_literal(number));
}

expression expression::operator[](const expression& index) const {
  return access::wrap(lang::make_subscript(root_, {index.root_}));
}

expression expression::operator[](std::initializer_list<expression> indices) const {
  std::vector<lang::term_ptr> roots;
  for (const auto& next : indices)
    roots.push_back(next.root_);
  return access::wrap(lang::make_subscript(root_, std::move(roots)));
}

expression array::operator[](const expression& index) const {
  return access::wrap(lang::make_term({.code = op::element,
                                       .operands = {access::root(index)},
                                       .declared = element_,
                                       .name = name_}));
}

function::function(std::string name, unsigned arity, const expression& body)
    : definition_{lang::make_term({.code = op::definition,
                                   .operands = {access::root(body)},
                                   .number = arity,
                                   .name = std::move(name)})} {}

expression function::call(const std::vector<expression>& arguments) const {
  lang::term_fields fields{.code = op::call, .name = definition_->name, .callee = definition_};
  for (const auto& next : arguments)
    fields.operands.push_back(access::root(next));
  return access::wrap(lang::make_term(std::move(fields)));
}

expression if_else(const expression& condition, const expression& then,
                   const expression& otherwise) {
  return operation(op::select, condition, then, otherwise);
}

expression cast(type to, const expression& x) {
  return access::wrap(lang::make_term({op::cast, {access::root(x)}, to}));
}

expression operator+(const expression& x) {
  return x;
}

expression operator-(const expression& x) {
  return operation(op::negate, x);
}

expression operator!(const expression& x) {
  return operation(op::logical_not, x);
}

expression operator~(const expression& x) {
  return operation(op::bit_not, x);
}

expression operator*(const expression& x, const expression& y) {
  return operation(op::multiply, x, y);
}

expression operator/(const expression& x, const expression& y) {
  return operation(op::divide, x, y);
}

expression operator%(const expression& x, const expression& y) {
  return operation(op::remainder, x, y);
}

expression operator+(const expression& x, const expression& y) {
  return operation(op::add, x, y);
}

expression operator-(const expression& x, const expression& y) {
  return operation(op::subtract, x, y);
}

expression operator<<(const expression& x, const expression& y) {
  return operation(op::shift_left, x, y);
}

expression operator>>(const expression& x, const expression& y) {
  return operation(op::shift_right, x, y);
}

expression operator<(const expression& x, const expression& y) {
  return operation(op::less, x, y);
}

expression operator<=(const expression& x, const expression& y) {
  return operation(op::less_equal, x, y);
}

expression operator>(const expression& x, const expression& y) {
  return operation(op::greater, x, y);
}

expression operator>=(const expression& x, const expression& y) {
  return operation(op::greater_equal, x, y);
}

expression operator==(const expression& x, const expression& y) {
  return operation(op::equal, x, y);
}

expression operator!=(const expression& x, const expression& y) {
  return operation(op::not_equal, x, y);
}

expression operator&(const expression& x, const expression& y) {
  return operation(op::bit_and, x, y);
}

expression operator^(const expression& x, const expression& y) {
  return operation(op::bit_xor, x, y);
}

expression operator|(const expression& x, const expression& y) {
  return operation(op::bit_or, x, y);
}

expression operator&&(const expression& x, const expression& y) {
  return operation(op::logical_and, x, y);
}

expression operator||(const expression& x, const expression& y) {
  return operation(op::logical_or, x, y);
}

} // namespace compute::expr
