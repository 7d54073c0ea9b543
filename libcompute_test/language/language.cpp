#include "random_script.hpp"
#include "support/fixture.hpp"

#include <cmath>
#include <locale>
#include <numbers>

namespace test {
namespace {

using namespace expr;

value result_of(const script& code, const inputs& given = {}, const options& how = {}) {
  return must(evaluate(code, given, how)).result.value();
}

void check_round_trip(const script& code) {
  const auto text = to_string(code);
  CAPTURE(text.substr(0, 2000));
  CHECK(identical(must(parse(text)), code));
}

void check_refusal(const std::string& text, std::initializer_list<std::string_view> words) {
  CAPTURE(text.substr(0, 200));
  const auto code = parse(text);
  check_error(code ? evaluate(*code).error() : code.error(), errc::invalid_expression, words);
}

std::string repeated(const std::string& text, std::size_t count) {
  std::string result;
  for (std::size_t i = 0; i < count; ++i)
    result += text;
  return result;
}

TEST_CASE("a tree with functions and an array builds, prints and evaluates") {
  const variable w{"w"}, phi{"phi"}, i{"i"};
  const array bias{"bias"};
  const function a{"A", 1, sqr(_1)};
  const function f{"f", 2, sin(_1 * 3.14 + _2)};
  const auto tree = a(pi * w + phi) * f(w, phi) + 10 * -bias[i];
  CHECK(to_string(tree) == "A(_1) = sqr(_1);\n"
                           "f(_1, _2) = sin(_1 * 3.14 + _2);\n"
                           "A(pi * w + phi) * f(w, phi) + 10 * -bias[i]");
  check_round_trip(tree);
  const std::vector biases{1.5, -2.0, 0.25, 4.0, 8.0};
  for (std::size_t k = 0; k < biases.size(); ++k) {
    const auto x = 0.3 * static_cast<double>(k);
    const auto angle = std::numbers::pi * x + 0.785;
    const inputs given{.variables = {{"w", x}, {"phi", 0.785}, {"i", static_cast<int>(k)}},
                       .arrays = {{"bias", biases}}};
    CHECK(std::get<double>(result_of(tree, given)) ==
          doctest::Approx{angle * angle * std::sin(x * 3.14 + 0.785) - 10 * biases[k]}.epsilon(
              1e-14));
  }
  const inputs given{.variables = {{"phi", 3.14 / 4}}};
  CHECK(result_of(f(0.1, phi), given) == value{0.8907533184119663});
  CHECK(result_of(f(1.1, phi), given) == value{-0.890028348485814});
}

TEST_CASE("types and values follow the rules") {
  // f is a float, d a double, i an int and l a long.
  const inputs given{.variables = {{"f", 0.1F}, {"d", 0.1}, {"i", 7}, {"l", std::int64_t{-7}}},
                     .arrays = {{"a", std::vector{10, 20, 30}}}};
  const std::vector<std::pair<const char*, value>> cases{
      {"1/2", 0.5},
      {"1 + 2", 3.0},
      {"2147483647 + 1", 2147483648.0},
      {"9223372036854775807 + 1", 0x1p63},
      {"7 % 4 + (1 << 4)", 19.0},
      {"x = 0; x + 1 / 4", 0.25},
      {"x = 1; y = 2; x / y", 0.5},
      {"f * pi", 0.1F * std::numbers::pi_v<float>},
      {"f + 0.2", 0.1F + 0.2F},
      {"f * (f > 0 ? 0.3 : 2)", 0.1F * 0.3F},
      {"f + d", double{0.1F} + 0.1},
      {"f + l", 0.1F - 7.0F},
      {"0.5f", 0.5F},
      {"i / 2", 3},
      {"l / 2", std::int64_t{-3}},
      {"l % 4", std::int64_t{-3}},
      {"i / 2.0", 3.5},
      {"i * (1/2)", 3.5},
      {"i * (60 * 60)", 25200},
      {"i + (i > 0 ? 1 : 0)", 8},
      {"i / (true ? 2 : 0.5)", 3.5},
      {"i + 4294967296", std::int64_t{4294967303}},
      {"i + 2147483647", INT32_MIN + 6},
      {"i / 0 + i % 0", 0},
      {"int(-2147483648) / -1", INT32_MIN},
      {"long(-9223372036854775808) / -1", INT64_MIN},
      {"i << 33", 14},
      {"l >> 1", std::int64_t{-4}},
      {"int(1e10)", INT32_MAX},
      {"(int)-2.9", -2},
      {"long(nan)", std::int64_t{0}},
      {"i & 8", 0},
      {"i && 8", true},
      {"i | 8", 15},
      {"!i", false},
      {"~i", -8},
      {"(i > 0) + (i > 1)", 2},
      {"2 + 3 * 4 - 10 / 5 / 2", 13.0},
      {"1 < 2 == 2 < 3", true},
      {"0 ? 1 : 0 ? 2 : 3", 3.0},
      {"d - -d", 0.2},
      {"d--d", 0.2},
      {"5.5 % 2", 1.5},
      {"sqrt(i + 2)", 3.0},
      {"abs(l) + sqr(i) + min(i, 2) + clamp(i, 0, 5) + sign(l)", std::int64_t{62}},
      {"isnan(min(nan, d)) && isnan(max(d, nan)) && fmin(nan, d) == d", true},
      {"a[1] + a[2.9]", 50.0},
      {"a[3] + a[-1] + a[inf]", 0.0},
      {"half(x) = x / 2; half(1) + half(i)", 3.5},
      {"outer(x, y) = inner(y) - x; inner(x) = x * i; outer(1, 2)", 13},
      {"int n = 2.9; n *= 3; n--; n <<= 1; return n;", 10},
      {"while (true) { x = 3; break; } x", 3.0},
  };
  for (const auto& [text, expected] : cases) {
    const std::string source = text;
    CAPTURE(source);
    const auto code = must(parse("float f; double d; int i; long l;" + source));
    CHECK(result_of(code, given) == expected);
    check_round_trip(code);
  }
  CHECK(result_of(expression{1} / 3, {}, {.real = type::float32}) == value{1.0F / 3});
  fails(evaluate(1, {}, {.real = type::int32}), errc::invalid_argument, {"float or double"});
}

TEST_CASE("random arithmetic gives what C++ gives") {
  random_scripts random{1};
  for (int round = 0; round < 200; ++round) {
    std::vector<std::pair<expression, double>> known{{_1, 0.7}, {_2, -1.0 / 3}};
    for (int i = 0; i < 12; ++i) {
      const auto pick = [&] { return known[static_cast<std::size_t>(random.below(i + 2))]; };
      const auto [x, a] = pick();
      const auto [y, b] = pick();
      const std::array<std::pair<expression, double>, 6> next{
          {{x + y, a + b},
           {x - -y, a + b},
           {x - y, a - b},
           {x * y, a * b},
           {x / (sqr(y) + 1), a / (b * b + 1)},
           {x * if_else(x < y, y, 2), a * (a < b ? b : 2)}}};
      known.push_back(next[static_cast<std::size_t>(random.below(6))]);
    }
    const auto code = must(parse(to_string(known.back().first)));
    CHECK(std::get<double>(result_of(code, {{0.7, -1.0 / 3}})) ==
          doctest::Approx{known.back().second}.epsilon(1e-12));
  }
}

TEST_CASE("statements run, and the variables come back") {
  const variable sum{"sum"}, i{"i", type::int32};
  const script code{{sum = 0, i = 0,
                     while_(true, {++i, if_(i > 9, break_()).else_(if_(i % 2 == 0, continue_())),
                                   sum += i / 2.0})}};
  CHECK(to_string(code) == "int i;\nsum = 0;\ni = 0;\nwhile (true) {\n  i = i + 1;\n"
                           "  if (i > 9) {\n    break;\n  } else if (i % 2 == 0) {\n"
                           "    continue;\n  }\n  sum = sum + i / 2.0;\n}");
  const auto done = must(evaluate(code, {}, {.step_limit = 10}));
  CHECK(!done.result);
  CHECK(done.variables == std::map<std::string, value>{{"i", 10}, {"sum", 12.5}});
  fails(evaluate(code, {}, {.step_limit = 9}), errc::too_many_steps, {"limit of 9"});
}

TEST_CASE("printed text parses back to the same tree") {
  random_scripts random{2};
  for (int round = 0; round < 300; ++round) {
    const statement body{random.start(), random.block(2)};
    check_round_trip({body, random.real(4)});
  }
  for (const auto number : {0.1, 1e23, 5e-324, 1.7976931348623157e308, -0.0, 100.0})
    check_round_trip(_1 - number);
  check_round_trip(-expression{INT64_MIN} - INT64_MIN);
  for (const auto* const name : {"", "if", "_1", "pi", "9", "a b", "$1", "\t`\\x", "\xCF\x80"})
    check_round_trip(variable{name} + function{name, 1, _1}(1));
  CHECK(!identical(_1 + 1, _1 + 1.0));
  CHECK(!identical(function{"f", 1, _1}(1), function{"f", 1, -_1}(1)));
}

TEST_CASE("the locale does not reach the text") {
  struct decimal_comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\3"; }
  };
  const auto before = std::locale::global({std::locale{}, new decimal_comma});
  CHECK(to_string(_1 * 1234.5 + 1000000) == "_1 * 1234.5 + 1000000");
  CHECK(result_of(must(parse("1234.5"))) == value{1234.5});
  const auto scale = must(mgr().spawn(transform{_1 * 1234.5, in<float>{}, out<float>{}}));
  CHECK(must(ask<std::vector<float>>(scale, std::vector{2.0F})) == std::vector{2469.0F});
  std::locale::global(before);
}

TEST_CASE("the checker names what is wrong") {
  check_refusal("a + b[0]", {"'a', 'b'", "unbound"});
  check_refusal("if (1 < 2) x = 1; x", {"'x'", "every path"});
  check_refusal("_2", {"_2 is unbound"});
  check_refusal("sin(1, 2)", {"'sin' takes 1 argument", "given 2"});
  check_refusal("f(x, y) = x; f(1)", {"'f' takes 2 arguments", "given 1"});
  check_refusal("f(x) = _2; 1", {"'f' uses _2"});
  check_refusal("g(1)", {"'g' is not defined"});
  check_refusal("f(x) = g(x); g(x) = 1 + f(x); 1", {"recursive", "'f' -> 'g' -> 'f'"});
  check_refusal("f(x) = x; f(x) = -x; 1", {"two different functions", "'f'"});
  check_refusal("x = 1; x[0]", {"'x' is both"});
  check_refusal("x = 2; x ^ 2", {"takes integers", "pow"});
  check_refusal("break;", {"outside of a loop"});
  const function f{"f", 1, _1};
  must(check(f(1) + function{"f", 1, _1}(2)));
  fails(check(f(1) + function{"f", 1, _1 + 1}(2)), errc::invalid_expression, {"two different"});
  fails(check(f(1, 2)), errc::invalid_expression, {"takes 1 argument"});
  fails(check(function{"g", 4, _1}(1, 2, 3, 4)), errc::invalid_expression, {"one to three"});
  fails(check(variable{"n"} + variable{"n", type::int32}), errc::invalid_expression, {"both"});
  fails(check(array{"a"}[0], {.variables = {{"a", 1}}}), errc::invalid_expression, {"indexed"});
}

TEST_CASE("a syntax error has its line, column and caret") {
  check_refusal("x = 1;\n\ty = 2 +* 3;", {"line 2, column 9", "\n   y = 2 +* 3;\n          ^"});
  check_refusal("\xCF\x80 \xC3\x97 2", {"column 3", "unexpected character '\xC3\x97'"});
  check_refusal("(1 + 2\n\n", {"line 1, column 7", "')'", "the end"});
  check_refusal(repeated("1 + ", 999) + ")", {"column 3997", "..."});
  check_refusal("2 ** * 3", {"column 6"});
  check_refusal("1,5", {"column 2", "an operator"});
  check_refusal("2x", {"malformed"});
  check_refusal("1e999", {"out of range"});
  check_refusal("010", {"octal"});
  check_refusal("1; 2", {"more text follows"});
  check_refusal("_1 = 2", {"only a variable"});
  check_refusal("/* 1", {"never closed"});
  check_refusal("`x", {"backquote"});
  check_refusal("`\\q`", {"escapes"});
  check_refusal("$1", {"not defined"});
  check_refusal("sin(x) = x;", {"built in"});
  check_refusal("f(a, b, c, d) = a;", {"one to three"});
  check_refusal("x = 1; int x;", {"already has the type real"});
  check_refusal("for (;;) {}", {"'while'"});
  check_refusal("x = 1; y = ++x;", {"statement of its own"});
  check_refusal("x = 1; y = x++ + 1;", {"statement of its own"});
}

TEST_CASE("size and nesting have limits above real use") {
  const inputs half{{0.5}};
  CHECK(result_of(must(parse("_1" + repeated(" + _1", 9'999))), half) == value{5'000.0});
  CHECK(result_of(must(parse(repeated("(", 256) + "1" + repeated(")", 256)))) == value{1.0});
  CHECK(result_of(must(parse(repeated("_1 > 1 ? 1 : ", 10'000) + "2")), half) == value{2.0});
  for (const auto* const open : {"(", "-", "!", "sin(", "a[", "1 ? ", "(int)", "{", "if (1) "})
    check_refusal(repeated(open, 20'000), {"nested deeper than the limit"});
  check_refusal("1" + repeated("+1", 200'001), {"limit of 200000 operations"});
  check_refusal(repeated(";", 1'000'002), {"limit of 1000000 tokens"});

  function chain{"f0", 1, _1 + 1};
  for (int i = 1; i < 40; ++i)
    chain = {"f" + std::to_string(i), 1, chain(chain(_1))};
  fails(check(chain(_1), half), errc::invalid_expression, {"operations"});

  statement nested = break_();
  for (int i = 0; i < 100'000; ++i)
    nested = while_(true, nested);
  fails(check(nested), errc::invalid_expression, {"nested deeper"});
}

TEST_CASE("deep and shared trees cost what their distinct nodes do") {
  expression deep = _1;
  for (int i = 0; i < 50'000; ++i)
    deep = 1 - deep;
  CHECK(result_of(deep, {{0.25}}) == value{0.25});
  check_round_trip(deep);

  expression shared = _1;
  for (int i = 0; i < 500; ++i)
    shared = shared + shared;
  CHECK(result_of(shared, {{1.0}}) == value{0x1p500});
  CHECK(to_string(shared).size() < 20'000);
  check_round_trip(shared);
}

} // namespace
} // namespace test
