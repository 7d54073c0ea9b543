#include "support/fixture.hpp"

#include "language/routine/generator.hpp"

#include <cmath>
#include <numbers>

namespace test {
namespace {

using namespace expr;

using floats = std::vector<float>;
using doubles = std::vector<double>;
using ints = std::vector<int>;

constexpr std::array<std::size_t, 9> awkward_lengths{0, 1, 3, 8, 17, 1023, 1026, 4097, 100'003};

template <class F>
auto tabulate(std::size_t count, F f) {
  std::vector<decltype(f(0))> values;
  values.reserve(count);
  for (std::size_t i = 0; i < count; ++i)
    values.push_back(f(static_cast<int>(i)));
  return values;
}

/// Runs `check` with the kernels for CPUs and with those for GPUs.
template <class Check>
void with_each_strategy(Check check) {
  for (const auto* const strategy : {"cpu", "gpu"}) {
    CAPTURE(std::string{strategy});
    test_system on{[&](auto& config) { config.set("compute.strategy", strategy); }};
    check(on);
  }
}

TEST_CASE("an expression becomes a double kernel") {
  with_each_strategy([](test_system& on) {
    const actor_of<doubles(doubles)> root =
        must(on.mgr.spawn(transform{pi * sqrt(2 + _1), in<double>{}, out<double>{}}));
    for (const auto count : awkward_lengths)
      CHECK(must(post_from<doubles>(on.self, root, iota<double>(count)).get()) ==
            tabulate(count, [](int i) { return std::numbers::pi * std::sqrt(2.0 + i); }));
  });
}

TEST_CASE("parameters come with the request and cause no build") {
  with_each_strategy([](test_system& on) {
    const variable a{"a"};
    const auto axpy =
        must(on.mgr.spawn(transform{a * _1 + _2, parameter<int>{a}, in<float>{}, in_out<float>{}}));
    const auto before = on.mgr.statistics();
    for (const auto count : awkward_lengths) {
      const auto factor = static_cast<int>(count % 7);
      CHECK(must(post_from<floats>(on.self, axpy, factor, iota<float>(count), floats(count, 0.5F))
                     .get()) ==
            tabulate(count, [&](int i) { return static_cast<float>(factor * i) + 0.5F; }));
    }
    CHECK(on.mgr.statistics().builds == before.builds);
    fails(post_from<floats>(on.self, axpy, 1, floats(3), floats(4)).get(), errc::invalid_argument,
          {"transform", "_1 has 3 elements", "_2 has 4"});
  });
}

TEST_CASE("products and sums are rounded apart, unless fast maths is asked for") {
  const floats xs(9, 1 + 0x1p-12F);
  const auto code = _1 * _1 - (1 + 0x1p-11);
  const auto exact = must(mgr().spawn(transform{code, in<float>{}, out<float>{}}));
  CHECK(must(ask<floats>(exact, xs)) == floats(9, 0));
  const auto fast =
      must(mgr().spawn(transform{code, in<float>{}, out<float>{}, options{.fast_math = true}}));
  for (const auto x : must(ask<floats>(fast, xs)))
    CHECK((x == 0 || x == 0x1p-24F));
}

TEST_CASE("resident arrays, slices, tables and masks") {
  using bytes = buffer<std::uint8_t>;
  const array squares{"squares", type::int32};
  const auto is_odd = must(mgr().spawn(transform{_1 % 2 == 1, in<buffer<int>>{}, out<bytes>{}}));
  const auto look_up = must(mgr().spawn(transform{if_else(_1, squares[_2], -1), in<bytes>{},
                                                  in_out<buffer<int>>{}, table<int>{squares}}));
  const auto whole = must(mgr().make_buffer(iota<int>(24)));
  const auto part = must(whole.slice(1, 21));
  const auto mask = must(ask<bytes>(is_odd, part));
  CHECK(must(ask<buffer<int>>(look_up, mask, part, tabulate(10, [](int i) { return i * i; }))) ==
        part);
  CHECK(must(whole.read()) == tabulate(24, [](int i) {
          return i < 1 || i > 21 ? i : i % 2 == 0 ? -1 : i < 10 ? i * i : 0;
        }));
  must(ask<buffer<int>>(look_up, mask, part, ints{}));
  CHECK(must(part.read()) == tabulate(21, [](int i) { return i % 2 == 0 ? 0 : -1; }));
  fails(ask<bytes>(is_odd, buffer<int>{}), errc::invalid_argument);
}

TEST_CASE("a result too large for a cache is complete") {
  constexpr std::size_t count = (std::size_t{1} << 23) + 5;
  const auto shift = must(mgr().spawn(transform{_1 + 1, in<int>{}, out<buffer<int>>{}}));
  CHECK(must(must(ask<buffer<int>>(shift, iota<int>(count))).read()) == iota<int>(count, 1));
}

TEST_CASE("a reduction takes the results without an array between") {
  const auto dot = must(mgr().spawn(transform{_1 * _2, in<buffer<float>>{}, in<buffer<float>>{},
                                              reduced<double>{reduce_op::sum}}));
  for (const auto count : awkward_lengths) {
    const auto xs = must(mgr().make_buffer(iota<float>(count)));
    const auto twos = must(mgr().make_buffer(floats(count, 2)));
    CHECK(must(ask<double>(dot, xs, twos)) == static_cast<double>(count * (count - 1)));
  }
  // The device holds the input, and has no room for as many results.
  test_system small{[](auto& config) { config.set("compute.memory-limit", 6 << 20); }};
  const auto nearest = must(small.mgr.spawn(
      transform{abs(_1 - 777.25), in<buffer<float>>{}, reduced<std::int64_t>{reduce_op::argmin}}));
  const auto line = must(small.mgr.make_buffer<float>(1 << 20));
  must(line.write(iota<float>(1000), 500'000));
  CHECK(must(post_from<std::int64_t>(small.self, nearest, line).get()) == 500'777);
}

TEST_CASE("a reduction of function calls counts each element once") {
  const auto reduce = [](reduce_op op) {
    return must(mgr().spawn(transform{floor(_1) - _2, in<float>{}, in<int>{}, reduced<float>{op}}));
  };
  const auto sum = reduce(reduce_op::sum);
  const auto least = reduce(reduce_op::min);
  const auto most = reduce(reduce_op::max);
  for (const auto count : std::span{awkward_lengths}.subspan(1)) {
    auto xs = iota<float>(count, 3.5F);
    const auto size = static_cast<float>(count);
    CHECK(must(ask<float>(sum, xs, iota<int>(count))) == 3 * size);
    CHECK(must(ask<float>(least, xs, ints(count, 1))) == 2);
    CHECK(must(ask<float>(most, xs, ints(count, 1))) == size + 1);
    xs[count / 2] = std::numeric_limits<float>::quiet_NaN();
    CHECK(std::isnan(must(ask<float>(least, xs, ints(count)))));
  }
  fails(ask<float>(least, floats{}, ints{}), errc::invalid_argument, {"empty"});
}

TEST_CASE("transforms are stages of a pipeline, and their arrays stay on the device") {
  const auto root = must(mgr().spawn(transform{pi * sqrt(2 + _1), in<double>{}, out<double>{}}));
  const auto most =
      must(mgr().spawn(transform{-_1, in<double>{}, reduced<double>{reduce_op::max}}));
  const auto both = must(mgr().spawn(chain(root, most)));
  const auto before = mgr().statistics().bytes_downloaded;
  CHECK(must(ask<double>(both, iota<double>(100'003, 2))) == -2 * std::numbers::pi);
  CHECK(mgr().statistics().bytes_downloaded - before < 1024);
}

script mandelbrot_loop(bool with_functions) {
  const variable x{"x"}, y{"y"}, t{"t"}, i{"i", type::int32};
  const function square_re{"square_re", 2, sqr(_1) - sqr(_2)};
  const function square_im{"square_im", 2, 2 * _1 * _2};
  const auto re = with_functions ? square_re(x, y) : x * x - y * y;
  const auto im = with_functions ? square_im(x, y) : 2 * x * y;
  return {{x = 0, y = 0, i = 0,
           while_(x * x + y * y < 4 && i < 1'000'000, {t = re + _1, y = im + _2, x = t, ++i})},
          i};
}

TEST_CASE("the Mandelbrot loop ends where it should, on the host and the device") {
  const doubles re{-0.7435669, 1, 0};
  const doubles im{0.1314023, 1, 0};
  const ints expected{61, 2, 1'000'000};
  for (const bool with_functions : {false, true}) {
    const auto code = mandelbrot_loop(with_functions);
    for (std::size_t k = 0; k < re.size(); ++k)
      CHECK(must(evaluate(code, {{re[k], im[k]}})).variables.at("i") == value{expected[k]});
    with_each_strategy([&](test_system& on) {
      const auto escape =
          must(on.mgr.spawn(transform{code, in<double>{}, in<double>{}, out<int>{}}));
      CHECK(must(post_from<ints>(on.self, escape, re, im).get()) == expected);
    });
  }
}

TEST_CASE("the step limit is an error, after which the actor goes on") {
  const variable n{"n", type::int32};
  const script count_down{{n = _1, while_(n != 0, n = if_else(n > 0, n - 1, n))}, _1};
  const options how{.step_limit = 1'000'000};
  const auto each = must(mgr().spawn(transform{count_down, in<int>{}, out<buffer<int>>{}, how}));
  const auto total =
      must(mgr().spawn(transform{count_down, in<int>{}, reduced<int>{reduce_op::sum}, how}));
  const auto run_each = [&](const ints& starts) {
    auto answer = ask<buffer<int>>(each, starts);
    return answer ? answer->read().get() : answer.error();
  };
  for (const auto& starts : {ints{1, 1'000'001}, ints(1 << 20, -1)}) {
    fails(run_each(starts), errc::too_many_steps, {"limit of 1000000"});
    fails(ask<int>(total, starts), errc::too_many_steps, {"transform", "limit of 1000000"});
  }
  CHECK(must(run_each({1, 1'000'000})) == ints{1, 1'000'000});
  CHECK(must(ask<int>(total, ints{1, 1'000'000})) == 1'000'001);
}

TEST_CASE("code is linear in the distinct nodes") {
  const auto doubling = [](int levels) {
    expression tree = _1;
    for (int i = 0; i < levels; ++i)
      tree = tree + tree;
    return tree;
  };
  const auto code_size = [](const script& code) {
    return detail::lang::generate_kernel(detail::lang::lower(code, {{type::float32}})).size();
  };
  CHECK(code_size(doubling(2000)) < 3 * code_size(doubling(1000)));
  const auto scale = must(mgr().spawn(transform{doubling(100), in<float>{}, out<float>{}}));
  CHECK(must(ask<floats>(scale, floats{1, -3})) == floats{0x1p100F, -0x3p100F});
}

TEST_CASE("spawn refuses roles that do not fit") {
  const auto refused = [](const auto& what, errc code, std::string_view words) {
    fails(mgr().spawn(what), code, {"transform", words});
  };
  const auto mismatch = errc::signature_mismatch;
  const auto invalid = errc::invalid_expression;
  refused(transform{_1 + _2, in<float>{}, out<float>{}}, invalid, "_2 is unbound");
  refused(transform{variable{"k"}, in<float>{}, out<float>{}}, invalid, "'k' is unbound");
  refused(transform{variable{"k"} = 1, in<float>{}, out<float>{}}, invalid, "no result");
  refused(transform{_1, in<float>{4}, out<float>{}}, mismatch, "no length");
  refused(transform{_1, in<float>{}}, mismatch, "one of out");
  refused(transform{1, out<float>{}}, mismatch, "one to three");
  refused(transform{_1, in<short>{}, out<float>{}}, mismatch, "not short");
  refused(transform{_1, in<float>{}, out<std::uint8_t>{}}, mismatch, "holds a bool");
  refused(transform{_1, in<float>{}, scalar<int>{}, out<float>{}}, mismatch, "parameter");
}

} // namespace
} // namespace test
