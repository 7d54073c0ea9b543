#pragma once

#include "compute/algorithms/evaluate.hpp"

#include <random>

namespace test {

/// Makes random trees of the operations on which both back ends agree exactly. They read a real
/// `_1`, the integers `_2` and `_3`, and the array `numbers`.
class random_scripts {
public:
  using expression = compute::expr::expression;
  using statement = compute::expr::statement;
  using type = compute::expr::type;

  explicit random_scripts(unsigned seed) : engine_{seed} {}

  expression integer(int depth) {
    using namespace compute::expr;
    if (depth == 0)
      return one_of({_2, _3, _2, counter_, cast(type::int32, one_of({0, -1, 7, INT32_MIN})),
                     cast(type::int64, one_of({0, -1, 40, INT64_MIN, INT64_MAX}))});
    const auto x = integer(depth - 1);
    const auto y = below(4) == 0   ? one_of({0, 1, -1, 33, -5, std::int64_t{1} << 40})
                   : below(6) == 0 ? truth(depth - 1)
                                   : integer(below(depth));
    return one_of({x + y,
                   x - y,
                   x * y,
                   x / y,
                   y / x,
                   x % y,
                   x << y,
                   x >> y,
                   x & y,
                   x | y,
                   x ^ y,
                   -x,
                   ~x,
                   abs(x),
                   sign(x),
                   min(x, y),
                   max(y, x),
                   if_else(truth(0), y, x),
                   twice_(x),
                   cast(type::int32, x),
                   cast(type::int32, real(below(depth))) - x,
                   cast(type::int64, real(below(depth))) ^ x});
  }

  expression real(int depth) {
    using namespace compute::expr;
    constexpr auto infinity = std::numeric_limits<double>::infinity();
    if (depth == 0)
      return one_of({_1, _1, total_, numbers_[_2], cast(type::real, _3), cast(type::float32, _1)});
    const auto x = real(depth - 1);
    const auto y = below(4) == 0   ? one_of({0.1, -3, 0.30000000000000004, 1e-40, 1e300, pi, -0.0,
                                             -infinity, std::numeric_limits<double>::quiet_NaN()})
                   : below(5) == 0 ? integer(below(depth))
                                   : real(below(depth));
    return one_of({x + y, x - -y, x * y, x / y, y / x, x * y + x, -x, abs(x), sqr(x), sign(x),
                   floor(x), sqrt(x), min(x, y), max(y, x), step(x, y) * x,
                   x * if_else(truth(0), y, 2), x + truth(below(depth)), blend_(twice_(x), y)});
  }

  expression truth(int depth) {
    using namespace compute::expr;
    const auto x = below(2) == 0 ? real(depth) : integer(depth);
    const auto y = below(2) == 0 ? real(0) : integer(0);
    return one_of({x<y, x <= y, x> y, x >= y, x == y, x != y, !x, x && y, x || !y, isnan(x),
                   (x < y) == (y > 1), cast(type::boolean, x), if_else(x, y < 0, true)});
  }

  /// Gives the variables their first values.
  statement start() const { return {total_ = compute::expr::_1, counter_ = compute::expr::_2 / 3}; }

  statement block(int depth, bool in_loop = false) {
    std::vector<statement> statements;
    for (auto left = 1 + below(3); left > 0; --left)
      statements.push_back(one_statement(depth, in_loop));
    return statements;
  }

  int below(int end) { return static_cast<int>(engine_() % static_cast<unsigned>(end)); }

private:
  expression one_of(std::initializer_list<expression> choices) {
    return choices.begin()[below(static_cast<int>(choices.size()))];
  }

  statement one_statement(int depth, bool in_loop) {
    using namespace compute::expr;
    const auto choice = below(depth == 0 ? 3 : 6);
    if (choice == 0 && in_loop) {
      const auto jump = below(2) == 0 ? break_() : continue_();
      return if_(truth(0), jump);
    }
    if (choice < 3)
      return choice == 1 ? total_ = real(2) : counter_ = integer(2);
    const auto condition = truth(1);
    const auto body = block(depth - 1, in_loop || choice == 3);
    if (choice > 3)
      return if_(condition, body).else_(block(depth - 1, in_loop));
    const variable turns{"turns " + std::to_string(depth), type::int32};
    return {turns = 0, while_(turns < 4 && (condition || turns < 2), {++turns, body})};
  }

  std::mt19937 engine_;
  compute::expr::variable total_{"global"};
  compute::expr::variable counter_{"*/ n); `\\\n#error \"", type::int32};
  compute::expr::array numbers_{"numbers"};
  compute::expr::function twice_{"sin", 1, compute::expr::_1 + compute::expr::_1};
  compute::expr::function blend_{"kernel void", 2, compute::expr::_1 * 0.25 - compute::expr::_2};
};

} // namespace test
