// Expressions, transforms and the built-in actors.

#include "support.hpp"

#include <cmath>

namespace released {
namespace {

using namespace compute::expr;

double value_of(const script& code, const inputs& given = {}) {
  const value result = must(evaluate(code, given)).result.value();
  return std::visit([](auto x) { return static_cast<double>(x); }, result);
}

void functions(world&) {
  const expression x = _1;
  const double v = 0.5;
  const std::vector<std::pair<expression, double>> cases{
      {abs(-x), v},
      {acos(x), std::acos(v)},
      {acosh(x + 1), std::acosh(1.5)},
      {asin(x), std::asin(v)},
      {asinh(x), std::asinh(v)},
      {atan(x), std::atan(v)},
      {atanh(x), std::atanh(v)},
      {cbrt(x * 16), 2},
      {ceil(x), 1},
      {cos(x), std::cos(v)},
      {cosh(x), std::cosh(v)},
      {degrees(x * pi), 90},
      {erf(x), std::erf(v)},
      {erfc(x), std::erfc(v)},
      {exp(x), std::exp(v)},
      {exp10(x * 4), 100},
      {exp2(x * 6), 8},
      {expm1(x), std::expm1(v)},
      {fabs(-x), v},
      {floor(x), 0},
      {isfinite(x), 1},
      {isinf(x), 0},
      {isnan(x), 0},
      {lgamma(x), std::lgamma(v)},
      {log(x), std::log(v)},
      {log10(x * 20), 1},
      {log1p(x), std::log1p(v)},
      {log2(x), -1},
      {radians(x * 360) / pi, 1},
      {rint(x), 0},
      {round(x), 1},
      {rsqrt(x / 2), 2},
      {sign(x), 1},
      {sin(x), std::sin(v)},
      {sinh(x), std::sinh(v)},
      {sqr(x), 0.25},
      {sqrt(x * 8), 2},
      {tan(x), std::tan(v)},
      {tanh(x), std::tanh(v)},
      {tgamma(x * 8), 6},
      {trunc(x), 0},
      {atan2(x, 1), std::atan(v)},
      {copysign(x, -1), -v},
      {fdim(2, x), 1.5},
      {fmax(x, 1), 1},
      {fmin(x, 1), v},
      {fmod(x + 3, 2), 1.5},
      {hypot(x * 6, 4), 5},
      {max(x, 1), 1},
      {min(x, 1), v},
      {pow(9, x), 3},
      {remainder(x + 3, 2), -v},
      {step(x, 1), 1},
      {clamp(x, 1, 2), 1},
      {fma(x, 2, 3), 4},
      {mix(2, 4, x), 3},
      {smoothstep(0, 1, x), v},
      {if_else(x < 1 && x <= 1 && x != 1, +x, 0), v},
      {x > 1 || x >= 1 || !(x == v), 0},
      {(((cast(type::int32, x * 15) % 4) << 3) >> 1 & ~expression{4}) | (expression{1} ^ 2), 11}};
  for (const auto& [formula, wanted] : cases)
    expect(std::abs(value_of(formula, {.arguments = {v}}) - wanted) < 1e-12,
           to_string(script{formula}).c_str(), __LINE__);
}

void scripts(world&) {
  const variable sum{"sum"};
  const variable i{"i", type::int64};
  const array weights{"weights", type::float32};
  const function mean{"mean", 2, (_1 + _2) / 2};
  const statement body{++i, if_(i == 2, continue_()).else_(sum += weights[i]),
                       if_(i > 2, break_())};
  const script code{{i = 0, while_(true, body), sum *= 4, sum /= 2, sum -= 1, --i}, mean(sum, _3)};
  const inputs given{.arguments = {true, 1, 3.0},
                     .variables = {{sum.name(), 1.0}},
                     .arrays = {{weights.name(), floats{1, 2, 4, 8}}}};
  must(check(code, given, options{}));
  const outcome done =
      must(evaluate(code, given, {.real = type::float64, .step_limit = 9, .fast_math = false}));
  EXPECT(done.result == value{12.0} && done.variables.at("i") == value{std::int64_t{2}});
  EXPECT(identical(must(parse(to_string(code))), code));
  EXPECT(fails(evaluate(code, given, {.step_limit = 1}), errc::too_many_steps));
  EXPECT(fails(parse("1 +"), errc::invalid_expression));
  EXPECT(to_string(type::boolean) == "bool" && to_string(type::real) == "real");
  EXPECT(value_of(must(
             parse("f(a) = a * 2; int n = 0x3; while (n < 5) n++; /* c */ f(n) + π - pi"))) == 10);
}

void transforms(world& on) {
  const variable a{"a"};
  const array bias{"bias"};
  EXPECT(on.ask<floats>(on.mgr.spawn(transform{a * _1 + bias[1], parameter<float>{a}, in<float>{},
                                               table<float>{bias}, out<float>{}, options{}}),
                        2.0F, floats{1, 2}, floats{0, 5}) == floats{7, 9});
  EXPECT(on.ask<ints>(on.mgr.spawn(transform{-_1, in_out<int>{}}, limits{}), ints{1}) == ints{-1});
  EXPECT(on.ask<int>(
             on.mgr.spawn(transform{_1 * _2, in<int>{}, in<int>{}, reduced<int>{reduce_op::sum}}),
             ints{1, 2}, ints{3, 4}) == 11);
}

void matrices(world& on) {
  using table_of = matrix<float>;
  const auto& mgr = on.mgr;
  const table_of a{
      .data = {1, 2, 0, 3, 4, 0}, .rows = 2, .columns = 2, .leading_dimension = 3, .batch = 1};
  const table_of b{{0, 1, 1, 0}, 2, 2};
  const matmul_options how{
      .transpose_a = true, .transpose_b = false, .precision = matmul_precision::full};
  const auto product =
      on.ask<matrix<buffer<float>>>(mgr.spawn_matmul<float, buffer<float>>(how), a, b);
  EXPECT(must(product.data.read()) == floats{3, 1, 4, 2});
  for (const auto precision : {matmul_precision::tf32, matmul_precision::tf32x3})
    EXPECT(on.ask<table_of>(mgr.spawn_gemm<float>(matmul_options{.precision = precision}), 2.0F, a,
                            b, 1.0F, b)
               .data == floats{4, 3, 9, 6});
  EXPECT(on.ask<floats>(mgr.spawn_matvec<float>(), a, floats{1, 1}) == floats{3, 7});
  EXPECT(on.ask<table_of>(mgr.spawn_transpose<float>(), a) == table_of{{1, 3, 2, 4}, 2, 2, 2});
  EXPECT(on.ask<floats>(mgr.spawn_reduce_rows<float>(reduce_op::min), a) == floats{1, 3});
  EXPECT(on.ask<floats>(mgr.spawn_reduce_columns<float>(reduce_op::max), a) == floats{3, 4});
}

void arrays(world& on) {
  const auto& mgr = on.mgr;
  const ints x{2, 5, 1};
  EXPECT(on.ask<std::int64_t>(mgr.spawn_reduce<int, std::int64_t>(reduce_op::argmin), x) == 2);
  EXPECT(on.ask<std::int64_t>(mgr.spawn_reduce<int, std::int64_t>(reduce_op::argmax), x) == 1);
  const operation product{"both(a, b)", "1", "int both(int x, int y) { return x * y; }"};
  EXPECT(!product.built_in && product.expression == "both(a, b)" && product.identity == "1" &&
         !product.definitions.empty());
  EXPECT(on.ask<int>(mgr.spawn_reduce<int>(product, target{}, limits{}), x) == 10);
  EXPECT(on.ask<int>(mgr.spawn_dot<int>(), x, x) == 30);
  EXPECT(on.ask<ints>(
             mgr.spawn_scan<int>(reduce_op::sum, scan_options{.exclusive = true, .in_place = true}),
             x) == ints{0, 2, 7});
  EXPECT(on.ask<ints>(mgr.spawn_filter<int>("x < 5"), x) == ints{2, 1});
  EXPECT(on.ask<ints>(mgr.spawn_sort<int>(sort_order::descending), x) == ints{5, 2, 1});
  EXPECT(on.ask<ints, floats>(mgr.spawn_sort_by_key<int, float>(sort_order::ascending), x,
                              floats{7, 8, 9}) == std::tuple{ints{1, 2, 5}, floats{9, 7, 8}});
}

} // namespace
} // namespace released

int main() {
  using namespace released;
  caf::actor_system_config config;
  setup(config);
  return run(config, {functions, scripts, transforms, matrices, arrays});
}
