#include "language/tree.hpp"

#include <bit>
#include <cmath>
#include <unordered_set>

namespace compute::detail::lang {

namespace {

/// In the order of `op`.
constexpr std::array<notation, 22> notations{{
    {op::negate, "-", prefix_precedence},
    {op::logical_not, "!", prefix_precedence},
    {op::bit_not, "~", prefix_precedence},
    {op::multiply, "*", 10},
    {op::product, "@", 10},
    {op::divide, "/", 10},
    {op::remainder, "%", 10},
    {op::add, "+", 9},
    {op::subtract, "-", 9},
    {op::shift_left, "<<", 8},
    {op::shift_right, ">>", 8},
    {op::less, "<", 7},
    {op::less_equal, "<=", 7},
    {op::greater, ">", 7},
    {op::greater_equal, ">=", 7},
    {op::equal, "==", 6},
    {op::not_equal, "!=", 6},
    {op::bit_and, "&", 5},
    {op::bit_xor, "^", 4},
    {op::bit_or, "|", 3},
    {op::logical_and, "&&", 2},
    {op::logical_or, "||", 1},
}};

/// The terms that the outermost destructor on this thread has yet to release.
thread_local std::vector<term_ptr>* orphans = nullptr;

} // namespace

term::~term() {
  if (orphans != nullptr) {
    std::move(operands.begin(), operands.end(), std::back_inserter(*orphans));
    if (callee)
      orphans->push_back(std::move(callee));
    return;
  }
  orphans = &operands;
  callee.reset();
  while (!operands.empty()) {
    const auto last = std::move(operands.back());
    operands.pop_back();
  }
  orphans = nullptr;
}

term_ptr make_term(term_fields fields) {
  return std::make_shared<term>(std::move(fields));
}

term_ptr make_literal(std::int64_t value) {
  return make_term({.code = op::constant, .declared = type::int64, .value = {.whole = value}});
}

term_ptr make_literal(double value) {
  const auto canonical = std::isnan(value) ? std::numeric_limits<double>::quiet_NaN() : value;
  return make_term({.code = op::constant, .declared = type::float64, .value = {.real = canonical}});
}

term_ptr make_operation(op code, std::vector<term_ptr> operands, std::size_t position) {
  if (const auto& x = *operands[0]; code == op::negate && x.code == op::constant) {
    if (x.declared == type::float64)
      return make_literal(-x.value.real);
    if (x.declared == type::int64 && x.value.whole != std::numeric_limits<std::int64_t>::min())
      return make_literal(-x.value.whole);
  }
  return make_term({.code = code, .operands = std::move(operands), .position = position});
}

term_ptr make_subscript(const term_ptr& base, std::vector<term_ptr> indices, std::size_t position) {
  const bool is_plain =
      indices.size() == 1 && (indices[0]->code < op::tuple || indices[0]->code > op::ellipsis);
  if (base->code == op::variable && is_plain) {
    term_fields fields = *base;
    fields.code = op::element;
    fields.operands = std::move(indices);
    return make_term(std::move(fields));
  }
  indices.insert(indices.begin(), base);
  return make_term({.code = op::subscript, .operands = std::move(indices), .position = position});
}

term_ptr make_block(const std::vector<term_ptr>& statements) {
  std::vector<term_ptr> flat;
  for (const auto& next : statements) {
    if (next->code == op::block)
      flat.insert(flat.end(), next->operands.begin(), next->operands.end());
    else
      flat.push_back(next);
  }
  return make_term({op::block, std::move(flat)});
}

std::span<const notation> operators() noexcept {
  return notations;
}

const notation* notation_of(op code) noexcept {
  const auto index = static_cast<std::size_t>(code) - static_cast<std::size_t>(op::negate);
  return index < notations.size() ? &notations[index] : nullptr;
}

bool wants_parentheses(op parent, std::size_t place, op child) noexcept {
  if (parent == op::select)
    return child == op::select && place < 2;
  const auto* const outer = notation_of(parent);
  const auto* const inner = notation_of(child);
  if (parent == op::subscript || parent == op::slice)
    return parent == op::slice
               ? child == op::select
               : place == 0 && (inner != nullptr || child == op::select || child == op::constant);
  if (outer == nullptr || inner == nullptr)
    return outer != nullptr && child == op::select;
  if (inner->precedence == prefix_precedence)
    return parent == op::negate && child == op::negate;
  if (inner->precedence < outer->precedence + (place == 1 ? 1 : 0))
    return true;
  // Where C's precedence is known to mislead.
  return (is_bitwise(parent) && child != parent) ||
         (is_comparison(parent) && is_comparison(child)) ||
         (parent == op::logical_or && child == op::logical_and);
}

std::vector<const term*> post_order(const term& root) {
  std::vector<const term*> result;
  std::unordered_set<const term*> seen{&root};
  std::vector<std::pair<const term*, std::size_t>> path{{&root, 0}};
  while (!path.empty()) {
    const auto* const parent = path.back().first;
    const auto place = path.back().second++;
    if (place > parent->operands.size()) {
      result.push_back(parent);
      path.pop_back();
      continue;
    }
    const auto& child = place == 0 ? parent->callee : parent->operands[place - 1];
    if (child && seen.insert(child.get()).second)
      path.emplace_back(child.get(), 0);
  }
  return result;
}

void tree_numbers::add(std::span<const term* const> terms) {
  for (const auto* const next : terms) {
    std::vector<std::uint64_t> key{static_cast<std::uint64_t>(next->code),
                                   static_cast<std::uint64_t>(next->declared),
                                   static_cast<std::uint64_t>(next->value.whole),
                                   std::bit_cast<std::uint64_t>(next->value.real), next->number};
    for (const auto& operand : next->operands)
      key.push_back(numbers_.at(operand.get()));
    numbers_[next] = known_.try_emplace({std::move(key), next->name}, known_.size()).first->second;
  }
}

void refuse(const std::string& reason) {
  throw failure{errc::invalid_expression, reason};
}

} // namespace compute::detail::lang
