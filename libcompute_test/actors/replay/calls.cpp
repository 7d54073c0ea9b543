// Built-in actors and transforms as commands of a recording.

#include "actors/stages.hpp"

namespace test {
namespace {

using int_buffer = buffer<int>;
using counts = std::vector<std::uint64_t>;

int_buffer holding(ints values) {
  return must(mgr().make_buffer(std::move(values)));
}

ints scrambled(std::size_t count) {
  return tabulate(count, [](int i) { return i * 7919 % 101 - 50; });
}

/// Returns the product of a row-major matrix with `inner` columns and one with `inner` rows.
ints product_of(const ints& a, const ints& b, std::size_t inner) {
  const auto columns = b.size() / inner;
  ints c(a.size() / inner * columns);
  for (std::size_t i = 0; i < c.size(); ++i)
    for (std::size_t k = 0; k < inner; ++k)
      c[i] += a[i / columns * inner + k] * b[k * columns + i % columns];
  return c;
}

template <class X>
void check_array_calls() {
  const auto sum =
      must(mgr().spawn_reduce<X, std::conditional_t<element<X>, int, X>>(reduce_op::sum));
  const auto dot = must(mgr().spawn_dot<X, int>());
  const auto scan = must(mgr().spawn_scan<X>(reduce_op::sum));
  const auto sort = must(mgr().spawn_sort_by_key<X, X>());
  const auto filter = must(mgr().spawn_filter<X>("x > 0"));
  const auto negate = must(mgr().spawn(transform{-expr::_1, in<X>{}, out<X>{}}));
  for (const std::size_t size : {0U, 1U, 257U, 70'001U}) {
    CAPTURE(size);
    const auto values = scrambled(size);
    const auto room = [](std::size_t length) { return holding(ints(length, 99)); };
    const auto places = holding(iota<int>(size));
    const std::array destinations{room(1), room(1), room(size), room(size), room(size)};
    const auto kept = must(mgr().make_buffer(counts{99}));
    recording<ints> steps;
    const auto [x] = steps.inputs();
    steps.call(sum, x, destinations[0]);
    steps.call(dot, x, x, destinations[1]);
    steps.call(scan, x, destinations[2]);
    steps.call(sort, x, places, destinations[3], places);
    steps.call(filter, x, destinations[4], kept);
    steps.call(negate, x, x);
    const auto negated = must(ask<ints>(must(mgr().spawn(steps.finish(x))), values));

    CHECK(negated == tabulate(size, [&](int i) { return -values[static_cast<std::size_t>(i)]; }));
    CHECK(must(destinations[0].read()) == ints{std::accumulate(values.begin(), values.end(), 0)});
    CHECK(must(destinations[1].read()) ==
          ints{std::inner_product(values.begin(), values.end(), values.begin(), 0)});
    ints expected;
    std::partial_sum(values.begin(), values.end(), std::back_inserter(expected));
    CHECK(must(destinations[2].read()) == expected);
    expected = values;
    std::sort(expected.begin(), expected.end());
    CHECK(must(destinations[3].read()) == expected);
    expected = iota<int>(size);
    std::stable_sort(expected.begin(), expected.end(), [&](int i, int k) {
      return values[static_cast<std::size_t>(i)] < values[static_cast<std::size_t>(k)];
    });
    CHECK(must(places.read()) == expected);
    expected = values;
    std::erase_if(expected, [](int value) { return value <= 0; });
    CHECK(must(kept.read()) == counts{expected.size()});
    CHECK(must(destinations[4].read(0, expected.size())) == expected);
  }
}

TEST_CASE("a recording calls the actors for arrays, whichever form they were spawned for") {
  check_array_calls<int>();
  check_array_calls<int_buffer>();
}

TEST_CASE("a recording calls the actors for matrices") {
  using resident_matrix = matrix<int_buffer>;
  const auto a = scrambled(15);
  const auto b = scrambled(35);
  const resident_matrix left{holding(a), 3, 5};
  const resident_matrix product{holding(ints(21)), 3, 7};
  const resident_matrix updated{holding(ints(21, 1)), 3, 7};
  const auto turned = holding(ints(15));
  const auto wide = holding(ints(9, -1));
  recording<matrix<int>, int> steps;
  const auto [right, factor] = steps.inputs();
  steps.call(must(mgr().spawn_matmul<int>()), left, right, product);
  steps.call(must(mgr().spawn_gemm<int_buffer>()), factor, left, right, 10, updated);
  steps.call(must(mgr().spawn_transpose<int_buffer>()), left, turned);
  steps.call(must(mgr().spawn_matvec<int_buffer>()), left, holding({1, 2, 3, 4, 5}),
             must(wide.slice(1, 3)));
  steps.call(must(mgr().spawn_reduce_rows<int>(reduce_op::sum)), left, must(wide.slice(5, 3)));
  must(ask<void>(must(mgr().spawn(steps.finish())), matrix<int>{b, 5, 7}, 2));

  const auto c = product_of(a, b, 5);
  CHECK(must(product.data.read()) == c);
  CHECK(must(updated.data.read()) ==
        tabulate(21, [&](int i) { return 2 * c[static_cast<std::size_t>(i)] + 10; }));
  CHECK(must(turned.read()) ==
        tabulate(15, [&](int i) { return a[static_cast<std::size_t>(i % 3 * 5 + i / 3)]; }));
  const auto y = product_of(a, {1, 2, 3, 4, 5}, 5);
  const auto sums = product_of(a, ints(5, 1), 5);
  CHECK(must(wide.read()) == ints{-1, y[0], y[1], y[2], -1, sums[0], sums[1], sums[2], -1});
}

TEST_CASE(
    "an actor that works in place changes a buffer or an input, and also fills a destination") {
  const auto check = [](const auto& actor, const ints& changed) {
    const auto captured = holding({1, 2, 3});
    const auto resident = holding({1, 2, 3});
    const std::array destinations{holding(ints(3)), holding(ints(3)), holding(ints(3))};
    recording<ints, int_buffer> steps;
    const auto [x, y] = steps.inputs();
    steps.call(actor, x, destinations[0]);
    steps.call(actor, y, destinations[1]);
    steps.call(actor, captured, destinations[2]);
    CHECK(must(ask<ints>(must(mgr().spawn(steps.finish(x))), ints{1, 2, 3}, resident)) == changed);
    CHECK(must(resident.read()) == changed);
    CHECK(must(captured.read()) == changed);
    for (const auto& destination : destinations)
      CHECK(must(destination.read()) == ints{1, 3, 6});
  };
  const scan_options in_place{.in_place = true};
  check(must(mgr().spawn_scan<int_buffer>(reduce_op::sum, in_place)), {1, 3, 6});
  // An actor for host arrays takes values, which it cannot change.
  check(must(mgr().spawn_scan<int>(reduce_op::sum, in_place)), {1, 2, 3});
}

TEST_CASE("calls repeat, and a step limit that any round exceeds fails the replay") {
  const expr::variable left{"left", expr::type::int32};
  const expr::script counted{{left = expr::_1, while_(left > 0, --left)}, expr::_1 - 1};
  const auto count_down = must(
      mgr().spawn(transform{counted, in_out<int_buffer>{}, expr::options{.step_limit = 5000}}));
  const auto is_done =
      must(mgr().spawn(transform{expr::_1 <= 0, in<int_buffer>{}, out<buffer<std::uint8_t>>{}}));
  const auto stop = must(mgr().make_buffer<std::uint8_t>(1));
  for (const int limit : {0, 1, 3, 1500, -1}) {
    CAPTURE(limit);
    recording<ints> steps;
    const auto [x] = steps.inputs();
    steps.call(count_down, x);
    steps.call(is_done, x, stop);
    must(limit < 0 ? steps.repeat_until(stop, 1000)
                   : steps.repeat(static_cast<std::uint64_t>(limit)));
    const auto loop = must(mgr().spawn(steps.finish(x)));
    CHECK(must(ask<ints>(loop, ints{40})) == ints{limit < 0 ? 0 : 40 - limit});
    // Only the first round takes too many steps.
    if (limit != 0)
      fails(ask<ints>(loop, ints{5001}), errc::too_many_steps, {"transform", "5000"});
  }
}

TEST_CASE("a call that cannot work is refused with the cause") {
  const auto x = holding({1, 2, 3, 4});
  const auto scan = must(mgr().spawn_scan<int_buffer>(reduce_op::sum));
  const auto refuses = [](const char* cause, const auto& actor, const auto&... arguments) {
    recording<> steps;
    steps.call(actor, arguments...);
    fails(mgr().spawn(steps.finish()), errc::invalid_argument, {"recording", cause});
  };
  refuses("needs a destination", scan, x);
  refuses("16 bytes, and its destination has 4", scan, x, holding({0}));
  refuses("2 destinations", must(mgr().spawn_filter<int>("x > 0")), x, x);
  refuses("built-in", adder<int_buffer>(1), x, x);
  refuses("built-in", decltype(scan){}, x, x);
  refuses("4 and 1 elements", must(mgr().spawn_dot<int>()), x, holding({0}), holding({0}));
  const matrix<int_buffer> row{x, 1, 4};
  refuses("4x1", must(mgr().spawn_transpose<int>()), row, row);

  recording<int_buffer> steps;
  steps.call(scan, std::get<0>(steps.inputs()), x);
  const auto replayed = must(mgr().spawn(steps.finish(x)));
  fails(ask<ints>(replayed, holding({1})), errc::invalid_argument, {"scan", "destination"});
  CHECK(must(ask<ints>(replayed, holding({1, 1, 1, 1}))) == ints{1, 2, 3, 4});
}

} // namespace
} // namespace test
