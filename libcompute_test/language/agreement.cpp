#include "random_script.hpp"
#include "support/fixture.hpp"

#include "language/builtins.hpp"

#include <cmath>

// Building a kernel takes long, so each holds many cases, of which a parameter chooses one.

namespace test {
namespace {

using namespace expr;

const variable& chosen_case() {
  static const variable chosen{"case", type::int32};
  return chosen;
}

template <class T>
std::vector<T> awkward_numbers() {
  using range = std::numeric_limits<T>;
  std::vector<T> numbers{0, 1, -1, 2, 3, -7, 32, 1000003, range::max(), range::lowest()};
  if constexpr (std::is_floating_point_v<T>)
    numbers.insert(numbers.end(),
                   {-T{0}, T{1} / 3, T{-2.5}, T{0x1p31}, T{-0x1p63}, range::denorm_min(),
                    range::infinity(), -range::infinity(), range::quiet_NaN()});
  return numbers;
}

template <class T>
std::vector<T> draw_numbers(random_scripts& random, std::size_t count) {
  const auto choices = awkward_numbers<T>();
  std::vector<T> numbers;
  while (numbers.size() < count)
    numbers.push_back(
        random.below(2) == 0
            ? choices[static_cast<std::size_t>(random.below(static_cast<int>(choices.size())))]
            : static_cast<T>((random.below(2001) - 1000) / 71.0));
  return numbers;
}

/// Puts awkward, ordinary, tiny and huge numbers side by side, so that they share vectors.
template <class Real>
std::vector<Real> draw_magnitudes(random_scripts& random, std::size_t count) {
  auto numbers = draw_numbers<Real>(random, count);
  for (auto& next : numbers) {
    const auto reach = std::array{0, 0, 4, 30, std::numeric_limits<Real>::max_exponent}.at(
        static_cast<std::size_t>(random.below(5)));
    next = std::ldexp(next, random.below(2 * reach + 1) - reach);
  }
  return numbers;
}

template <class T>
bool is_same_number(T x, T y) {
  return x == y ? std::signbit(x) == std::signbit(y) : std::isnan(x) && std::isnan(y);
}

struct agreement_case {
  statement body;
  expression result;
};

/// Runs each case on the device and in the interpreter.
template <class Real, class Result>
void check_agreement(test_system& on, random_scripts& random,
                     const std::vector<agreement_case>& cases) {
  const options how{.real = std::is_same_v<Real, float> ? type::float32 : type::float64};
  const auto result_type = std::is_integral_v<Result> ? type::int64 : type::real;
  std::vector<statement> bodies{random.start()};
  auto result = cast(result_type, 0);
  for (std::size_t k = 0; k < cases.size(); ++k) {
    if (!identical(cases[k].body, statement{}))
      bodies.push_back(if_(chosen_case() == k, cases[k].body));
    result = if_else(chosen_case() == k, cast(result_type, cases[k].result), result);
  }
  const auto actor = must(on.mgr.spawn(
      transform{script{bodies, result}, in<Real>{}, in<std::int32_t>{}, in<std::int64_t>{},
                parameter<int>{chosen_case()}, table<Real>{"numbers"}, out<Result>{}, how}));
  constexpr std::size_t count = 37;
  const auto numbers = draw_numbers<Real>(random, 5);
  for (std::size_t k = 0; k < cases.size(); ++k) {
    const auto xs = draw_numbers<Real>(random, count);
    const auto ys = draw_numbers<std::int32_t>(random, count);
    const auto zs = draw_numbers<std::int64_t>(random, count);
    const auto found = must(
        post_from<std::vector<Result>>(on.self, actor, xs, ys, zs, static_cast<int>(k), numbers)
            .get());
    REQUIRE(found.size() == count);
    const script alone{{random.start(), cases[k].body}, cast(result_type, cases[k].result)};
    for (std::size_t i = 0; i < count; ++i) {
      const inputs given{{xs[i], ys[i], zs[i]}, {}, {{"numbers", numbers}}};
      const auto expected = std::get<Result>(must(evaluate(alone, given, how)).result.value());
      REQUIRE_MESSAGE(is_same_number(found[i], expected), to_string(alone), "\nof ", xs[i], ", ",
                      ys[i], ", ", zs[i], " is ", found[i], " and not ", expected);
    }
  }
}

template <class Real>
void check_random_scripts(test_system& on, unsigned seed) {
  random_scripts random{seed};
  std::vector<agreement_case> reals;
  std::vector<agreement_case> integers;
  std::vector<agreement_case> programs;
  for (int i = 0; i < 40; ++i) {
    reals.push_back({{}, random.real(3)});
    integers.push_back({{}, i % 4 == 0 ? random.truth(2) : random.integer(3)});
    if (i % 4 == 0)
      programs.push_back({random.block(2), random.real(0) + variable{"global"}});
  }
  check_agreement<Real, Real>(on, random, reals);
  check_agreement<Real, std::int64_t>(on, random, integers);
  check_agreement<Real, Real>(on, random, programs);
}

TEST_CASE("random trees and programs give the same on the host and the device") {
  const auto* const more = std::getenv("COMPUTE_TEST_ROUNDS");
  for (unsigned round = 0; round < (more != nullptr ? std::stoul(more) : 1); ++round) {
    check_random_scripts<double>(shared(), 2 * round);
    if (current_device().correctly_rounded_fp32)
      check_random_scripts<float>(shared(), 2 * round + 1);
    else
      skip("random scripts in float", "the device cannot round float division correctly");
  }
}

/// Returns OpenCL's bound in units of the last place. It sets none for `lgamma`.
double error_bound(std::string_view name) {
  const std::map<double, std::string_view> bounds{
      {2, " cbrt log1p rsqrt "},
      {3, " exp exp2 exp10 expm1 log log2 log10 "},
      {4, " acos acosh asin asinh cos cosh hypot sin sinh "},
      {5, " atan atanh tan tanh "},
      {6, " atan2 "},
      {16, " erf erfc pow tgamma "},
      {1024, " lgamma "}};
  for (const auto& [bound, names] : bounds)
    if (names.find(" " + std::string{name} + " ") != std::string_view::npos)
      return bound;
  return 0;
}

TEST_CASE_TEMPLATE("each function is within OpenCL's error bound", Real, float, double) {
  const auto functions = detail::lang::builtins();
  const auto call_text = [&](std::size_t k) {
    return std::string{functions[k].name} +
           std::string{"(_1, _2, _3"}.substr(0, 4 * functions[k].arity - 1) + ")";
  };
  std::string text = "int k;";
  for (std::size_t k = 0; k < functions.size(); ++k)
    text += "k == " + std::to_string(k) + " ? " + call_text(k) + " : ";
  const auto actor = must(mgr().spawn(transform{must(parse(text + "0")), in<Real>{}, in<Real>{},
                                                in<Real>{}, parameter<int>{"k"}, out<Real>{}}));
  using range = std::numeric_limits<Real>;
  random_scripts random{1};
  const auto xs = draw_magnitudes<Real>(random, 1021);
  const auto ys = draw_magnitudes<Real>(random, xs.size());
  const std::vector zs(xs.size(), Real{3} / 7);
  for (std::size_t k = 0; k < functions.size(); ++k) {
    const auto found = must(ask<std::vector<Real>>(actor, xs, ys, zs, static_cast<int>(k)));
    const auto code = must(parse("real(" + call_text(k) + ")"));
    const options how{.real = std::is_same_v<Real, float> ? type::float32 : type::float64};
    // The host's result has an error of its own.
    const auto bound = error_bound(functions[k].name) > 0 ? error_bound(functions[k].name) + 2 : 0;
    for (std::size_t i = 0; i < xs.size(); ++i) {
      const auto expected =
          std::get<Real>(*must(evaluate(code, {{xs[i], ys[i], zs[i]}}, how)).result);
      // Drivers lose digits in denormal results, and near the zeros of `lgamma`.
      const auto size = std::abs(expected);
      const auto unit = std::max(std::nextafter(size, range::infinity()) - size,
                                 functions[k].name == "lgamma" ? range::epsilon() : range::min());
      CHECK_MESSAGE(
          (is_same_number(found[i], expected) || std::abs(found[i] - expected) <= bound * unit),
          call_text(k), " of ", xs[i], ", ", ys[i], " is ", found[i], " and not ", expected);
    }
  }
}

TEST_CASE_TEMPLATE("% on reals is exact beside zeros and infinities", Real, float, double) {
  const auto actor = must(mgr().spawn(transform{_1 % _2, in<Real>{}, in<Real>{}, out<Real>{}}));
  random_scripts random{2};
  const auto xs = draw_magnitudes<Real>(random, 1021);
  const auto ys = draw_magnitudes<Real>(random, xs.size());
  const auto found = must(ask<std::vector<Real>>(actor, xs, ys));
  REQUIRE(found.size() == xs.size());
  for (std::size_t i = 0; i < xs.size(); ++i) {
    const auto expected = std::fmod(xs[i], ys[i]);
    CHECK_MESSAGE((found[i] == expected || is_same_number(found[i], expected)), xs[i], " % ", ys[i],
                  " is ", found[i]);
  }
}

} // namespace
} // namespace test
