#include "compute/expr/array_functions.hpp"

#include "language/spellings.hpp"

namespace compute::expr {

namespace lang = detail::lang;

using lang::access;
using lang::call_array_function;
using lang::op;

namespace {

std::vector<lang::term_ptr> roots_of(std::span<const expression> parts) {
  std::vector<lang::term_ptr> roots;
  for (const auto& next : parts)
    roots.push_back(access::root(next));
  return roots;
}

expression tuple_of(std::span<const expression> parts) {
  return access::wrap(lang::make_term({op::tuple, roots_of(parts)}));
}

} // namespace

named_argument argument_name::operator=(const expression& given) const {
  return {access::wrap(lang::make_term(
      {.code = op::keyword, .operands = {access::root(given)}, .name = std::string{name}}))};
}

named_argument argument_name::operator=(std::initializer_list<expression> values) const {
  return *this = tuple_of(values);
}

expression slice(const std::optional<expression>& start, const std::optional<expression>& stop,
                 const std::optional<expression>& step) {
  const auto omitted = access::wrap(lang::make_term({op::omitted}));
  const std::array parts{start.value_or(omitted), stop.value_or(omitted), step.value_or(omitted)};
  return access::wrap(lang::make_term({op::slice, roots_of(parts)}));
}

expression new_axis() {
  return access::wrap(lang::make_term({.code = op::variable, .name = "None"}));
}

expression ellipsis() {
  return access::wrap(lang::make_term({op::ellipsis}));
}

expression matmul(const expression& a, const expression& b) {
  return call_array_function("matmul", {a, b});
}

expression where(const expression& condition, const expression& then, const expression& otherwise) {
  return if_else(condition, then, otherwise);
}

expression transpose(const expression& x) {
  return call_array_function("transpose", {x});
}

expression transpose(const expression& x, std::initializer_list<expression> order) {
  return call_array_function("transpose", {x, tuple_of(order)});
}

expression reshape(const expression& x, std::initializer_list<expression> shape) {
  return call_array_function("reshape", {x, tuple_of(shape)});
}

expression arange(const expression& stop) {
  return call_array_function("arange", {stop});
}

expression arange(const expression& start, const expression& stop, const expression& step) {
  return call_array_function("arange", {start, stop, step});
}

expression zeros(std::initializer_list<expression> shape) {
  return call_array_function("zeros", {tuple_of(shape)});
}

expression ones(std::initializer_list<expression> shape) {
  return call_array_function("ones", {tuple_of(shape)});
}

expression size(const expression& x) {
  return call_array_function("size", {x});
}

expression size(const expression& x, const expression& of_axis) {
  return call_array_function("size", {x, of_axis});
}

expression concat(const std::vector<expression>& parts, const named_argument& along) {
  return call_array_function("concat", {tuple_of(parts), along.tree});
}

expression take(const expression& x, const expression& indices) {
  return call_array_function("take", {x, indices});
}

expression take(const expression& x, const expression& indices, const named_argument& along) {
  return call_array_function("take", {x, indices, along.tree});
}

expression segment_sum(const expression& x, const expression& keys, const expression& count) {
  return call_array_function("segment_sum", {x, keys, count});
}

expression segment_min(const expression& x, const expression& keys, const expression& count) {
  return call_array_function("segment_min", {x, keys, count});
}

expression segment_max(const expression& x, const expression& keys, const expression& count) {
  return call_array_function("segment_max", {x, keys, count});
}

expression bincount(const expression& keys, const expression& count) {
  return call_array_function("bincount", {keys, count});
}

expression histogram(const expression& x, const expression& bins, const expression& low,
                     const expression& high) {
  return call_array_function("histogram", {x, bins, low, high});
}

expression uniform(std::initializer_list<expression> shape, const expression& seed) {
  return call_array_function("uniform", {tuple_of(shape), seed});
}

expression normal(std::initializer_list<expression> shape, const expression& seed) {
  return call_array_function("normal", {tuple_of(shape), seed});
}

} // namespace compute::expr

compute::expr::expression
compute::detail::lang::call_array_function(std::string_view name,
                                           const std::vector<expr::expression>& arguments) {
  return access::wrap(make_library_call(name, expr::roots_of(arguments)));
}
