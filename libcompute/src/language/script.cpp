#include "compute/expr/script.hpp"

#include "language/tree.hpp"

#include <set>

namespace compute::expr {

namespace lang = detail::lang;

using lang::access;
using lang::op;

namespace {

lang::term_ptr block_of(std::span<const statement> statements) {
  std::vector<lang::term_ptr> roots;
  for (const auto& next : statements)
    roots.push_back(access::root(next));
  return lang::make_block(roots);
}

lang::term_ptr as_block(const statement& body) {
  return block_of({&body, 1});
}

statement make_statement(op code, std::vector<lang::term_ptr> operands = {}) {
  return access::wrap<statement>(lang::make_term({code, std::move(operands)}));
}

} // namespace

statement::statement(std::initializer_list<statement> block) : root_{block_of(block)} {}

statement::statement(const std::vector<statement>& block) : root_{block_of(block)} {}

variable::variable(std::string name, type declared)
    : expression{access::wrap(
          lang::make_term({.code = op::variable, .declared = declared, .name = std::move(name)}))} {
}

const std::string& variable::name() const noexcept {
  return access::root<expression>(*this)->name;
}

statement variable::operator=(const expression& source) const {
  return make_statement(op::assign, {access::root<expression>(*this), access::root(source)});
}

statement variable::operator=(const variable& source) const {
  return *this = static_cast<const expression&>(source);
}

statement if_statement::else_(const statement& otherwise) const {
  const auto& parts = access::root<statement>(*this)->operands;
  return make_statement(op::branch, {parts[0], parts[1], as_block(otherwise)});
}

if_statement if_(const expression& condition, const statement& then) {
  return if_statement(
      make_statement(op::branch, {access::root(condition), as_block(then), block_of({})}));
}

statement while_(const expression& condition, const statement& body) {
  return make_statement(op::loop, {access::root(condition), as_block(body)});
}

statement break_() {
  return make_statement(op::leave);
}

statement continue_() {
  return make_statement(op::next);
}

script::script(const statement& body)
    : root_{lang::make_term({op::script, {as_block(body), block_of({})}})} {}

script::script(const statement& body, const expression& result)
    : root_{lang::make_term({op::script, {as_block(body), access::root(result)}})} {}

bool identical(const script& x, const script& y) {
  lang::tree_numbers numbers;
  const auto summarize = [&](const script& code) {
    const auto& root = *access::root(code);
    const auto terms = lang::post_order(root);
    numbers.add(terms);
    std::set<std::size_t> functions;
    for (const auto* const next : terms)
      if (next->code == op::definition)
        functions.insert(numbers[*next]);
    return std::tuple{numbers[*root.operands[0]], numbers[*root.operands[1]], functions};
  };
  return summarize(x) == summarize(y);
}

} // namespace compute::expr
