#include "language/routine/formula_builder.hpp"

#include "language/builtins.hpp"
#include "language/routine/arithmetic.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>

namespace compute::detail::lang {

namespace {

using id = formula_builder::id;

cell fold(const instruction& step, const std::array<cell, 3>& operands) {
  cell result;
  execute(step, {operands.data(), &operands[1], &operands[2]}, &result, 1);
  return result;
}

[[noreturn]] void refuse_reals(op code) {
  refuse(fmt::format("the operator {} takes integers, but is given a real{}",
                     notation_of(code)->symbol,
                     code == op::bit_xor ? "; a power is pow(x, y)" : ""));
}

} // namespace

id formula_builder::add(instruction step, bool is_literal) {
  const auto& [x, y, z] = step.operands;
  const std::array<std::uint64_t, 4> key{
      step.subject << 24 | static_cast<std::uint64_t>(step.code) << 16 |
          static_cast<std::uint64_t>(step.result) << 8 | (is_literal ? 1U : 0U),
      std::uint64_t{x} << 32 | y, z,
      is_real(step.result) ? std::bit_cast<std::uint64_t>(step.value.real)
                           : static_cast<std::uint64_t>(step.value.whole)};
  const auto [place, is_new] = known_.try_emplace(key, static_cast<id>(values_.size()));
  if (is_new)
    values_.push_back({step, is_literal});
  return place->second;
}

id formula_builder::literal(type of, cell value) {
  const bool is_small = of == type::int64 && std::in_range<std::int32_t>(value.whole);
  return add({.code = op::constant, .result = is_small ? type::int32 : of, .value = value}, true);
}

id formula_builder::truth(bool value) {
  return add({.code = op::constant, .result = type::boolean, .value = {.whole = value ? 1 : 0}});
}

id formula_builder::read(op code, std::size_t subject, type of) {
  return add({.code = code, .result = of, .subject = subject});
}

id formula_builder::element(std::size_t array, type stored, id index) {
  return add({op::element, stored, type::int64, 1, {convert_exactly(index, type::int64)}, array});
}

id formula_builder::cast(id value, type to) {
  if (values_[value].is_literal)
    return settle(value, to);
  const auto source = values_[value].step;
  if (source.result == to)
    return value;
  if (source.code == op::constant)
    return add(
        {.code = op::constant, .result = to, .value = convert(source.value, source.result, to)});
  return add({op::cast, to, source.result, 1, {value}});
}

id formula_builder::default_to_real(id element) {
  if (type_of(element) == real_)
    return element;
  // The subject keeps it apart from a conversion that the script asks for.
  const auto value = add({op::cast, real_, type_of(element), 1, {element}, 1});
  defaulted_.emplace(value, element);
  return value;
}

id formula_builder::convert_exactly(id value, type to) {
  const auto found = defaulted_.find(value);
  if (found == defaulted_.end())
    return cast(value, to);
  auto stored = found->second;
  // It saturates, as the real would have.
  if (type_of(stored) == type::int64 && to == type::int32) {
    for (const auto& [beyond, limit] : {std::pair{op::less, INT32_MIN}, {op::greater, INT32_MAX}}) {
      const auto end = literal(type::int64, {.whole = limit});
      stored = select(std::array{apply(beyond, std::array{stored, end}), end, stored});
    }
  }
  return cast(stored, to);
}

id formula_builder::settle(id literal, type to) {
  std::vector<id> open{literal};
  while (!open.empty()) {
    auto step = values_[open.back()].step;
    const auto waiting = open.size();
    for (std::size_t i = 1; i < step.arity; ++i) {
      if (const auto done = settled_.find({step.operands[i], to}); done != settled_.end())
        step.operands[i] = done->second;
      else
        open.push_back(step.operands[i]);
    }
    if (open.size() > waiting)
      continue;
    step.value = convert(step.value, step.result, to);
    step.result = step.from = to;
    settled_[{open.back(), to}] = add(step);
    open.pop_back();
  }
  return settled_[{literal, to}];
}

type formula_builder::common_type(std::span<const id> operands, bool wants_integers) const {
  std::optional<type> typed;
  auto literals = type::boolean;
  for (const auto next : operands) {
    if (values_[next].is_literal)
      literals = std::max(literals, type_of(next));
    else
      typed = std::max(typed.value_or(type::boolean), type_of(next));
  }
  if (!typed)
    return wants_integers ? literals : real_;
  return is_real(*typed) ? *typed : is_real(literals) ? real_ : std::max(*typed, literals);
}

id formula_builder::combine(op code, type result, type from, std::span<const id> operands,
                            std::size_t subject) {
  instruction step{code, result, from, static_cast<std::uint8_t>(operands.size()), {}, subject};
  std::array<cell, 3> constants;
  bool folds = true;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    step.operands[i] = cast(operands[i], from);
    constants[i] = values_[step.operands[i]].step.value;
    folds = folds && is_constant(step.operands[i]);
  }
  return add(
      folds ? instruction{.code = op::constant, .result = result, .value = fold(step, constants)}
            : step);
}

id formula_builder::select(std::span<const id> operands) {
  const auto condition = cast(operands[0], type::boolean);
  auto then = operands[1];
  auto otherwise = operands[2];
  const bool of_literals = values_[then].is_literal && values_[otherwise].is_literal;
  const auto result = common_type(operands.subspan(1), of_literals);
  if (!of_literals) {
    then = cast(then, result);
    otherwise = cast(otherwise, result);
  }
  if (!is_constant(condition))
    return add({op::select, result, result, 3, {condition, then, otherwise}}, of_literals);
  const auto chosen = values_[condition].step.value.whole != 0 ? then : otherwise;
  if (type_of(chosen) == result || !is_real(result))
    return chosen;
  // A whole literal beside a real one is real.
  return is_constant(chosen)
             ? literal(result, convert(values_[chosen].step.value, type::int64, result))
             : add({op::select, result, result, 3, {condition, then, otherwise}}, true);
}

id formula_builder::logical(op code, std::span<const id> operands) {
  const std::array both{cast(operands[0], type::boolean), cast(operands[1], type::boolean)};
  for (std::size_t i = 0; i < 2; ++i) {
    if (is_constant(both[i])) {
      const bool decides = (values_[both[i]].step.value.whole != 0) == (code == op::logical_or);
      return both[decides ? i : 1 - i];
    }
  }
  return combine(code, type::boolean, type::boolean, both);
}

/// Literals stay whole while no division or function is involved and 64 bits hold them.
id formula_builder::fold_literals(op code, std::span<const id> operands, std::size_t subject) {
  std::array<cell, 3> values;
  bool whole = code != op::divide && code != op::builtin;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    const auto& step = values_[operands[i]].step;
    values[i] = {step.value.whole, convert(step.value, step.result, type::float64).real};
    whole = whole && !is_real(step.result);
  }
  const auto fold_as = [&](type of) {
    return fold({.code = code, .result = of, .from = of, .subject = subject}, values);
  };
  if (is_comparison(code))
    return truth(fold_as(whole ? type::int64 : type::float64).whole != 0);
  if (is_bitwise(code) && !whole)
    refuse_reals(code);
  if (is_bitwise(code))
    return literal(type::int64, fold_as(type::int64));
  const auto real = fold_as(type::float64);
  const auto wrapped = whole ? fold_as(type::int64) : cell{};
  // Wrapping around changes a value by 2^64 or more.
  return whole && std::fabs(real.real - static_cast<double>(wrapped.whole)) < 0x1p63
             ? literal(type::int64, wrapped)
             : literal(type::float64, real);
}

id formula_builder::apply(op code, std::span<const id> operands, std::size_t subject) {
  if (code == op::select)
    return select(operands);
  if (code == op::logical_and || code == op::logical_or)
    return logical(code, operands);
  if (code == op::logical_not)
    return combine(code, type::boolean, type::boolean, operands);
  if (std::all_of(operands.begin(), operands.end(),
                  [&](id next) { return values_[next].is_literal && is_constant(next); }))
    return fold_literals(code, operands, subject);
  auto common = std::max(common_type(operands, is_bitwise(code)), type::int32);
  if (is_bitwise(code) && is_real(common))
    refuse_reals(code);
  if (code == op::not_equal && operands[0] == operands[1] && !is_real(common))
    return truth(false);
  if (code == op::builtin) {
    common = is_real(common) ? common : real_;
    if (builtins()[subject].name == "pow" && is_constant(operands[1]) &&
        values_[cast(operands[1], type::float64)].step.value.real == 2)
      return combine(op::multiply, common, common, std::array{operands[0], operands[0]});
  }
  return combine(code, is_comparison(code) ? type::boolean : common, common, operands, subject);
}

formula formula_builder::finish(id value) {
  const auto last = values_[value].is_literal ? cast(value, real_) : value;
  std::vector<bool> needed(last + std::size_t{1});
  needed[last] = true;
  for (auto i = needed.size(); i-- > 0;)
    for (std::size_t k = 0; needed[i] && k < values_[i].step.arity; ++k)
      needed[values_[i].step.operands[k]] = true;
  formula result;
  std::vector<id> places(needed.size());
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (!needed[i])
      continue;
    places[i] = static_cast<id>(result.size());
    auto& step = result.emplace_back(values_[i].step);
    for (std::size_t k = 0; k < step.arity; ++k)
      step.operands[k] = places[step.operands[k]];
  }
  return result;
}

} // namespace compute::detail::lang
