#include "algorithms/operation_code.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

bool is_integer(const element_type& type) {
  return type.kind == element_kind::signed_integer || type.kind == element_kind::unsigned_integer;
}

bool is_number(const element_type& type) {
  return (is_integer(type) || type.kind == element_kind::floating_point) && type.lanes == 1 &&
         (type.size == 4 || type.size == 8);
}

/// Tells whether `to` is the same type, a wider one that holds all its values, or a float for an
/// integer.
bool widens(const element_type& from, const element_type& to) {
  if (from.kind == to.kind)
    return to.size >= from.size;
  return is_integer(from) && (to.kind == element_kind::floating_point ||
                              (to.kind == element_kind::signed_integer && to.size > from.size));
}

/// Returns the value that loses against all others.
std::string weakest(const element_type& type, bool for_min) {
  if (type.kind == element_kind::floating_point)
    return for_min ? "INFINITY" : "-INFINITY";
  const bool is_signed = type.kind == element_kind::signed_integer;
  if (!is_signed && !for_min)
    return "0";
  return fmt::format("{}{}_{}", is_signed ? "" : "U", type.size == 4 ? "INT" : "LONG",
                     for_min ? "MAX" : "MIN");
}

} // namespace

operation_code::operation_code(operation op, const element_type& input, const element_type& result)
    : op_{std::move(op)}, value_{finds_index() ? input : result}, result_{result} {
  if (op_.built_in > reduce_op::argmax || (!op_.built_in && op_.expression.empty()))
    throw failure{errc::invalid_argument, "the operation is empty or unknown"};
  const bool is_vector = !op_.built_in && is_number(input.scalar()) && input.size <= 32;
  if (!is_number(input) && !is_vector)
    throw failure{errc::unsupported,
                  fmt::format("{} takes float, double and 32- and 64-bit integers{}, and not {}",
                              name(), op_.built_in ? "" : " or vectors of up to 32 bytes of them",
                              to_string(input))};
  if (finds_index() && !(is_number(result) && is_integer(result) && result.size == 8))
    throw failure{errc::signature_mismatch,
                  fmt::format("{} gives an index, which is a 64-bit integer and not {}", name(),
                              to_string(result))};
  if (value_ != input && !(is_number(input) && is_number(value_) && widens(input, value_)))
    throw failure{errc::signature_mismatch,
                  fmt::format("the result type {} cannot hold the elements' type {}",
                              to_string(result), to_string(input))};
}

bool operation_code::has_identity() const noexcept {
  return op_.built_in == reduce_op::sum || !op_.identity.empty();
}

bool operation_code::finds_index() const noexcept {
  return op_.built_in == reduce_op::argmin || op_.built_in == reduce_op::argmax;
}

std::size_t operation_code::accumulator_size() const noexcept {
  if (finds_index())
    return 16;
  return op_.built_in || has_identity() ? value_.size : 2 * value_.size;
}

std::string operation_code::name() const {
  constexpr std::array names{"sum", "min", "max", "argmin", "argmax"};
  return op_.built_in ? names.at(static_cast<std::size_t>(*op_.built_in)) : "the operator";
}

void operation_code::add_to(program_builder& builder) const {
  const auto value = to_string(value_);
  builder.define("VALUE", value);
  builder.define("RESULT", to_string(result_));
  builder.define("COMMUTES", commutes() ? 1U : 0U);
  const auto gap =
      accumulator_size() - std::min(accumulator_size(), value_.size + (finds_index() ? 8 : 4));
  builder.define("PADDING", builder.owner->quirks().miscopies_padding && gap >= 4
                                ? fmt::format("uint padding[{}];", gap / 4)
                                : "");
  if (!op_.built_in) {
    builder.add_foreign(op_.definitions);
    builder.add_foreign(fmt::format("{0} compute_operator({0} a, {0} b) {{ return (\n{1}\n); }}",
                                    value, op_.expression));
    if (has_identity())
      builder.add_foreign(
          fmt::format("{} compute_neutral(void) {{ return (\n{}\n); }}", value, op_.identity));
    builder.define(has_identity() ? "OPERATION_MONOID" : "OPERATION_SEMIGROUP", 1);
  } else if (op_.built_in == reduce_op::sum) {
    builder.define("OPERATION_SUM",
                   to_string(is_integer(value_) ? unsigned_type(value_.size) : value_));
  } else {
    const bool for_min = op_.built_in == reduce_op::min || op_.built_in == reduce_op::argmin;
    builder.define(finds_index() ? "OPERATION_INDEX" : "OPERATION_EXTREME", 1);
    builder.define("BEATS", for_min ? "<" : ">");
    builder.define("WEAKEST", weakest(value_, for_min));
  }
  builder.add(
#include "algorithms/operation.cl.inc"
  );
}

} // namespace compute::detail
