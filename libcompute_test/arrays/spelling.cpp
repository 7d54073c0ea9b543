// Scripts of whole arrays in C++ and as text, with no device.

#include "support.hpp"

namespace test {
namespace {

TEST_CASE("C++ and text spell the same trees, which print back") {
  using namespace expr;
  const variable x{"x"};
  const variable w{"w"};
  const function own{"sum", 1, _1 + 1};
  const std::vector<std::pair<script, std::string>> pairs{
      {softmax(matmul(x, w) + 1, axis = 1), "softmax(x @ w + 1, axis=1)"},
      {matmul(x, matmul(w, x * 2)), "x @ (w @ (x * 2))"},
      {max(x, axis = {0, -1}, keepdims = true) - max(x, 0),
       "x.max(axis=(0, -1), keepdims=true) - np.maximum(x, 0)"},
      {expr::std(x, ddof = 1) + min(x), "np.std(x, ddof=1) + min(x)"},
      {x[{slice(1), slice({}, {}, 2)}], "x[1:, ::2]"},
      {(x + w)[{ellipsis(), -1, new_axis()}], "(x + w)[..., -1, np.newaxis]"},
      {x[w][slice(if_else(w, 1, 2), 3)], "x[w][(w ? 1 : 2):3]"},
      {transpose(transpose(x), {0, 2, 1}), "x.T.transpose(0, 2, 1)"},
      {reshape(zeros({size(x, 0), 2}), {-1}), "reshape(zeros((x.shape[0], 2)), (-1,))"},
      {concat({x, ones({size(x)}), arange(3)}, axis = 1),
       "concatenate([x, ones((x.size,)), arange(3)], axis=1)"},
      {take(x, argsort(w, descending = true), axis = 0),
       "take(x, argsort(w, descending=true), axis=0)"},
      {where(x > 0, -pow(x, pow(2, -w)), 0), "where(x > 0, -x ** 2 ** -w, 0)"},
      {own(sum(x)), "sum(_1) = _1 + 1; sum(np.sum(x))"},
      {_1 * expression::bit_pattern(0xD1B54A32D192ED03), "_1 * 0xD1B54A32D192ED03"},
  };
  for (const auto& [tree, text] : pairs) {
    const auto printed = to_string(tree);
    CAPTURE(printed);
    CHECK(identical(tree, must(parse(text))));
    CHECK(identical(tree, must(parse(printed))));
  }
}

TEST_CASE("a bit pattern is a long, and a large integer stays a real") {
  using namespace expr;
  const inputs given{.arguments = {std::int64_t{3}}};
  CHECK(
      std::get<std::int64_t>(
          must(evaluate(_1 * expression::bit_pattern(0xD1B54A32D192ED03), given)).result.value()) ==
      static_cast<std::int64_t>(3 * 0xD1B54A32D192ED03));
  CHECK(std::get<double>(must(evaluate(_1 / UINT64_MAX, given)).result.value()) == 3 / 0x1p64);
}

TEST_CASE("the interpreter gives the result and the variables of a tree") {
  using namespace expr;
  const variable x{"x"};
  const variable total{"total"};
  const variable k{"k"};
  const array_inputs given{
      {{"x", tensor<int>{{1, 2, 3, 4, 5, 6}, {2, 3}}}, {"_1", plane{{10, 20}, {2, 1}}}},
      {{"k", 1}}};
  const auto done = must(evaluate_arrays({{total = sum(x, axis = k)}, x + _1}, given));
  CHECK((std::get<plane>(done.result.value()) == plane{{11, 12, 13, 24, 25, 26}, {2, 3}}));
  CHECK((std::get<indices>(done.variables.at("total")) == indices{{6, 15}, {2}}));
  fails(evaluate_arrays(x + transpose(x), given), errc::invalid_argument,
        {"x + transpose(x)\n    ^", "(2, 3) and (3, 2)"});
  fails(evaluate_arrays(x, {{{"x", plane{{1}, {2}}}}}), errc::invalid_argument, {"'x'", "needs 2"});
  fails(evaluate(sum(x), {.variables = {{"x", 1.0}}}), errc::invalid_expression,
        {"'sum'", "array_script"});
}

TEST_CASE("deep and wide scripts are lowered without recursion") {
  using namespace expr;
  expression chain = variable{"x"};
  for (int i = 0; i < 30'000; ++i)
    chain = i % 1000 == 0 ? chain[slice({}, {}, -1)] : chain + 1;
  const array_inputs given{{{"x", plane{{1, 2}, {2}}}}};
  CHECK((std::get<plane>(must(evaluate_arrays(chain, given)).result.value()) ==
         plane{{29'971, 29'972}, {2}}));
}

} // namespace
} // namespace test
