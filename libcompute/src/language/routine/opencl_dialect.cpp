#include "language/routine/opencl_dialect.hpp"

#include "language/builtins.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

namespace compute::detail::lang {

namespace {

bool is_wide(type of) {
  return storage_of(of).size == 8;
}

std::string operand_text(op parent, std::size_t place, const phrase& operand) {
  return wants_parentheses(parent, place, operand.outer) ? "(" + operand.text + ")" : operand.text;
}

phrase operator_phrase(op code, std::span<const phrase> operands) {
  const auto part = [&](std::size_t place) { return operand_text(code, place, operands[place]); };
  if (code == op::select)
    return {fmt::format("{} ? {} : {}", part(0), part(1), part(2)), code};
  const auto symbol = notation_of(code)->symbol;
  return {operands.size() == 1 ? fmt::format("{}{}", symbol, part(0))
                               : fmt::format("{} {} {}", part(0), symbol, part(1)),
          code};
}

phrase call_phrase(std::string_view name, std::span<const phrase> arguments) {
  std::string list;
  for (const auto& next : arguments)
    list += (list.empty() ? "" : ", ") + next.text;
  return {fmt::format("{}({})", name, list)};
}

std::string real_text(type of, double value) {
  const bool single = of == type::float32;
  if (!std::isfinite(value))
    return fmt::format("{}{}{}", value < 0 ? "-" : "", single ? "" : "(double)",
                       std::isnan(value) ? "NAN" : "INFINITY");
  const auto digits =
      single ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  return digits + (digits.find_first_of(".e") == std::string::npos ? ".0" : "") +
         (single ? "f" : "");
}

std::string whole_text(type of, std::int64_t value) {
  if (of == type::int32)
    return value == std::numeric_limits<std::int32_t>::min() ? "INT_MIN" : std::to_string(value);
  return value == std::numeric_limits<std::int64_t>::min() ? "LONG_MIN"
                                                           : std::to_string(value) + "L";
}

/// An integer operation that C leaves undefined for some operands.
struct guarded_operation {
  op code;
  std::string_view name;
  /// `{0}` is the type, `{1}` the mask for a shift.
  std::string_view body;
};

constexpr std::array<guarded_operation, 8> guarded_operations{{
    {op::negate, "negate", "return as_{0}(-as_u{0}(a));"},
    {op::add, "add", "return as_{0}(as_u{0}(a) + as_u{0}(b));"},
    {op::subtract, "subtract", "return as_{0}(as_u{0}(a) - as_u{0}(b));"},
    {op::multiply, "multiply", "return as_{0}(as_u{0}(a) * as_u{0}(b));"},
    {op::divide, "divide",
     "const {0} quotient = a / (b == 0 || b == -1 ? ({0})(1) : b);\n"
     "  return b == 0 ? ({0})(0) : b == -1 ? as_{0}(-as_u{0}(a)) : quotient;"},
    {op::remainder, "remainder", "return a % (b == 0 || b == -1 ? ({0})(1) : b);"},
    {op::shift_left, "shift_left", "return as_{0}(as_u{0}(a) << as_u{0}(b & {1}));"},
    {op::shift_right, "shift_right", "return a >> (b & {1});"},
}};

} // namespace

std::string opencl_dialect::type_name(type of) const {
  return of != type::boolean ? stored_name(of) : lanes_ == 1 ? "bool" : stored_name(type::int32);
}

phrase opencl_dialect::constant(type of, cell value) const {
  const auto text = is_real(of)           ? real_text(of, value.real)
                    : of != type::boolean ? whole_text(of, value.whole)
                    : lanes_ > 1          ? std::to_string(-value.whole)
                    : value.whole != 0    ? "true"
                                          : "false";
  if (lanes_ > 1)
    return {fmt::format("({})({})", type_name(of), text)};
  return {text, text.starts_with('-') ? op::negate : op::call};
}

phrase opencl_dialect::from_stored(type of, std::string stored) const {
  if (of != type::boolean)
    return {std::move(stored)};
  return {lanes_ == 1 ? stored + " != 0" : fmt::format("convert_int{}({}) != 0", lanes_, stored),
          op::not_equal};
}

std::string opencl_dialect::to_stored(type of, const phrase& value) const {
  if (of != type::boolean || lanes_ == 1)
    return value.text;
  return fmt::format("convert_{}(-({}))", stored_name(of), value.text);
}

void opencl_dialect::define(const std::string& result, const std::string& name,
                            const std::string& parameters, const std::string& body) {
  if (std::find(defined_.begin(), defined_.end(), name) != defined_.end())
    return;
  defined_.push_back(name);
  helpers_ +=
      fmt::format("static inline {} {}({}) {{\n  {}\n}}\n\n", result, name, parameters, body);
}

phrase opencl_dialect::element(type stored, const std::string& name, const std::string& length,
                               const phrase& index) {
  const auto scalar = to_string(storage_of(stored));
  const auto array = fmt::format("global const {}* array, ulong length, ", scalar);
  define(scalar, "read_" + scalar, array + "long i", "return (ulong)i < length ? array[i] : 0;");
  const auto result = stored_name(stored);
  if (lanes_ > 1) {
    std::string reads;
    for (std::size_t lane = 0; lane < lanes_; ++lane)
      reads += fmt::format("{}read_{}(array, length, i.s{:x})", lane > 0 ? ", " : "", scalar, lane);
    define(result, "read_" + result, array + stored_name(type::int64) + " i",
           fmt::format("return ({})({});", result, reads));
  }
  return from_stored(stored, fmt::format("read_{}({}, {}, {})", result, name, length, index.text));
}

/// Comparing vectors gives integers as wide as their lanes.
phrase opencl_dialect::as_bool(type compared, phrase comparison) const {
  if (lanes_ == 1 || !is_wide(compared))
    return comparison;
  return call_phrase("convert_" + type_name(type::boolean), {&comparison, 1});
}

phrase opencl_dialect::convert(type from, type to, const phrase& value) {
  const auto target = type_name(to);
  if (to == type::boolean)
    return as_bool(from, operator_phrase(op::not_equal, std::array{value, constant(from, {})}));
  if (is_real(from) && !is_real(to)) {
    const auto name = fmt::format("{}_from_{}", target, type_name(from));
    define(target, name, type_name(from) + " x",
           fmt::format("const {0} end = {1};\n"
                       "  const {2} inside = convert_{2}(fabs(x) < end ? x : ({0})(0));\n"
                       "  return convert_{2}(x >= end) ? ({2})({3}_MAX)\n"
                       "       : convert_{2}(x <= -end) ? ({2})({3}_MIN) : inside;",
                       type_name(from),
                       constant(from, {.real = is_wide(to) ? 0x1p63 : 0x1p31}).text, target,
                       is_wide(to) ? "LONG" : "INT"));
    return call_phrase(name, {&value, 1});
  }
  // Widening is always a call, which a program can redefine for a faulty compiler.
  if (lanes_ == 1 && (from != type::int32 || to != type::int64))
    return {fmt::format("({}){}", target, operand_text(op::logical_not, 0, value))};
  return call_phrase(
      "convert_" + target,
      std::array{from == type::boolean ? operator_phrase(op::negate, {&value, 1}) : value});
}

phrase opencl_dialect::wrapping(const instruction& step, std::span<const phrase> operands) {
  for (const auto& [code, verb, body] : guarded_operations) {
    if (code != step.code)
      continue;
    const auto of = type_name(step.result);
    const auto name = fmt::format("{}_{}", verb, of);
    define(of, name, of + " a" + (step.arity == 2 ? ", " + of + " b" : ""),
           fmt::format(fmt::runtime(body), of, is_wide(step.result) ? 63 : 31));
    return call_phrase(name, operands);
  }
  return operator_phrase(step.code, operands);
}

/// In some of PoCL's vector functions one lane spoils another, so those are called with care.
phrase opencl_dialect::call_builtin(std::string_view name, type of,
                                    std::span<const phrase> operands) {
  const auto vector = type_name(of);
  const auto helper = fmt::format("{}_{}", name, vector);
  if (of == type::float32 && lanes_ > 1 && (name == "sin" || name == "cos" || name == "tan")) {
    // One large angle sends all lanes through a reduction that is wrong for small ones. `any`
    // would test the lanes one by one, which costs a sixth of the call.
    define(vector, helper, vector + " x",
           fmt::format("const int{1} large = fabs(x) >= 0x1p23f;\n"
                       "  const union {{ char{1} lanes; int words[{1} / 4]; }} flags = "
                       "{{convert_char{1}(large)}};\n"
                       "  int found = 0;\n"
                       "  for (int i = 0; i < {1} / 4; ++i)\n"
                       "    found |= flags.words[i];\n"
                       "  if (found)\n"
                       "    return large ? {0}(x) : {0}(large ? (float{1})(0) : x);\n"
                       "  return {0}(x);",
                       name, lanes_));
  } else if (of == type::float64 && lanes_ > 4 &&
             (name == "pow" || name == "fmod" || name == "remainder")) {
    // With AVX-512, a zero, denormal, infinity or NaN changes another lane's exponent. That gives
    // a wrong result or an endless loop. Four lanes at a time are sound.
    std::string parts;
    for (std::size_t lane = 0; lane < lanes_; lane += 4)
      parts += fmt::format("{0}{1}(x.s{2}, y.s{2})", lane > 0 ? ", " : "", name,
                           std::string_view{"0123456789abcdef"}.substr(lane, 4));
    define(vector, helper, fmt::format("{0} x, {0} y", vector),
           fmt::format("return ({})({});", vector, parts));
  } else {
    return call_phrase(name, operands);
  }
  return call_phrase(helper, operands);
}

phrase opencl_dialect::apply(const instruction& step, std::span<const phrase> operands) {
  if (step.code == op::cast)
    return convert(step.from, step.result, operands[0]);
  if (step.code == op::builtin)
    return call_builtin(builtins()[step.subject].name, step.result, operands);
  if (step.code == op::select && lanes_ > 1 && is_wide(step.result)) {
    const auto mask = call_phrase("convert_" + type_name(type::int64), operands.first(1));
    return operator_phrase(op::select, std::array{mask, operands[1], operands[2]});
  }
  if (is_comparison(step.code))
    return as_bool(step.from, operator_phrase(step.code, operands));
  if (!is_real(step.result))
    return wrapping(step, operands);
  return step.code == op::remainder ? call_builtin("fmod", step.result, operands)
                                    : operator_phrase(step.code, operands);
}

} // namespace compute::detail::lang
