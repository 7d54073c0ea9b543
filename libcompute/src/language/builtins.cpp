#include "language/builtins.hpp"

#include "language/parser.hpp"

#include <cmath>

namespace compute::detail::lang {

namespace {

double log_gamma(double x, double, double) {
  int sign = 0;
  return ::lgamma_r(x, &sign); // `std::lgamma` writes a global variable.
}

// clang-format off

#define COMPUTE_STD_1(f) {#f, 1, [](double x, double, double) { return std::f(x); }}
#define COMPUTE_STD_2(f) {#f, 2, [](double x, double y, double) { return std::f(x, y); }}

constexpr auto builtin_table = std::to_array<builtin>({
    COMPUTE_STD_1(acos), COMPUTE_STD_1(acosh), COMPUTE_STD_1(asin), COMPUTE_STD_1(asinh),
    COMPUTE_STD_1(atan), COMPUTE_STD_1(atanh), COMPUTE_STD_1(cbrt), COMPUTE_STD_1(ceil),
    COMPUTE_STD_1(cos), COMPUTE_STD_1(cosh), COMPUTE_STD_1(erf), COMPUTE_STD_1(erfc),
    COMPUTE_STD_1(exp), COMPUTE_STD_1(exp2), COMPUTE_STD_1(expm1), COMPUTE_STD_1(fabs),
    COMPUTE_STD_1(floor), COMPUTE_STD_1(log), COMPUTE_STD_1(log10), COMPUTE_STD_1(log1p),
    COMPUTE_STD_1(log2), COMPUTE_STD_1(rint), COMPUTE_STD_1(round), COMPUTE_STD_1(sin),
    COMPUTE_STD_1(sinh), COMPUTE_STD_1(sqrt), COMPUTE_STD_1(tan), COMPUTE_STD_1(tanh),
    COMPUTE_STD_1(tgamma), COMPUTE_STD_1(trunc), COMPUTE_STD_2(atan2), COMPUTE_STD_2(copysign),
    COMPUTE_STD_2(fdim), COMPUTE_STD_2(fmax), COMPUTE_STD_2(fmin), COMPUTE_STD_2(fmod),
    COMPUTE_STD_2(hypot), COMPUTE_STD_2(pow), COMPUTE_STD_2(remainder),
    {"exp10", 1, [](double x, double, double) { return std::pow(10.0, x); }},
    {"fma", 3, [](double x, double y, double z) { return std::fma(x, y, z); }},
    {"lgamma", 1, log_gamma},
    {"rsqrt", 1, [](double x, double, double) { return 1 / std::sqrt(x); }},
    {"abs", 1, nullptr, "_1 <= 0 ? 0 - _1 : _1"},
    {"clamp", 3, nullptr, "min(max(_1, _2), _3)"},
    {"degrees", 1, nullptr, "_1 * (180 / pi)"},
    {"isfinite", 1, nullptr, "fabs(_1) < inf"},
    {"isinf", 1, nullptr, "fabs(_1) == inf"},
    {"isnan", 1, nullptr, "_1 != _1"},
    {"max", 2, nullptr, "_1 > _2 || isnan(_1) ? _1 : _2"},
    {"min", 2, nullptr, "_1 < _2 || isnan(_1) ? _1 : _2"},
    {"mix", 3, nullptr, "_1 + (_2 - _1) * _3"},
    {"radians", 1, nullptr, "_1 * (pi / 180)"},
    {"sign", 1, nullptr, "_1 > 0 ? 1 : _1 < 0 ? -1 : isnan(_1) ? 0 : _1"},
    {"smoothstep", 3, nullptr,
     "$1 := clamp(1.0 * (_3 - _1) / (_2 - _1), 0, 1); $1 * $1 * (3 - 2 * $1)"},
    {"sqr", 1, nullptr, "_1 * _1"},
    {"step", 2, nullptr, "_2 < _1 ? 0 : 1"},
});

// clang-format on

} // namespace

std::span<const builtin> builtins() noexcept {
  return builtin_table;
}

std::optional<std::size_t> find_builtin(std::string_view name) noexcept {
  for (std::size_t i = 0; i < builtin_table.size(); ++i)
    if (builtin_table[i].name == name)
      return i;
  return std::nullopt;
}

const term* body_of_builtin(std::size_t index) {
  static const auto bodies = [] {
    std::array<term_ptr, builtin_table.size()> result;
    for (std::size_t i = 0; i < result.size(); ++i)
      if (const auto text = builtin_table[i].definition; !text.empty())
        result[i] = access::root(parse(text))->operands[1];
    return result;
  }();
  return bodies[index].get();
}

term_ptr make_builtin_call(std::string_view name, std::vector<term_ptr> arguments) {
  return make_term({.code = op::builtin,
                    .operands = std::move(arguments),
                    .number = find_builtin(name).value()});
}

} // namespace compute::detail::lang
