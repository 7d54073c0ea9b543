#include "algorithms/support.hpp"

namespace test {

namespace {

/// Sums in pairs, down to single elements.
float pairwise_sum(std::span<const float> values) {
  if (values.size() == 1)
    return values[0];
  const auto half = values.size() / 2;
  return pairwise_sum(values.first(half)) + pairwise_sum(values.subspan(half));
}

/// Checks the results for each row or column against `fold`, which gets its elements.
template <class T, class Result, class Handle, class Fold>
void check_lines(test_system& on, const Handle& reduce, bool by_rows, Fold fold) {
  for (const auto& [lines, length] : {std::pair<std::size_t, std::size_t>{0, 4},
                                      {1, 1},
                                      {simulated() ? 67 : 301, 3},
                                      {3, 257},
                                      {37, 65},
                                      {2, simulated() ? 4099 : 40'009},
                                      {simulated() ? 257 : 1031, simulated() ? 2 : 35}}) {
    const auto rows = by_rows ? lines : length;
    const auto columns = by_rows ? length : lines;
    const auto pitch = columns + 3;
    const matrix<T> x{small_numbers<T>(rows * pitch, length, 50), rows, columns, pitch};
    std::vector<Result> wanted;
    for (std::size_t line = 0; line < lines; ++line) {
      std::vector<T> values(length);
      for (std::size_t i = 0; i < length; ++i)
        values[i] = x.data[by_rows ? line * pitch + i : i * pitch + line];
      wanted.push_back(fold(values));
    }
    check_same(must(ask_on<std::vector<Result>>(on, reduce, x)), wanted);
  }
}

} // namespace

TEST_CASE("sums and dot products are right at awkward lengths") {
  for_each_strategy([](test_system& on) {
    const auto sum = must(on.mgr.spawn_reduce<std::int32_t, std::int64_t>(reduce_op::sum));
    const auto dot = must(on.mgr.spawn_dot<float>());
    for (const auto length : awkward_lengths()) {
      CAPTURE(length);
      const auto values = any_numbers<std::int32_t>(length, 1);
      CHECK(must(ask_on<std::int64_t>(on, sum, values)) ==
            std::accumulate(values.begin(), values.end(), std::int64_t{0}));
      const auto x = small_numbers<float>(length, 2);
      const auto y = small_numbers<float>(length, 3);
      CHECK(must(ask_on<float>(on, dot, x, y)) ==
            std::inner_product(x.begin(), x.end(), y.begin(), 0.0F));
    }
    fails(ask_on<float>(on, dot, iota<float>(2), iota<float>(3)), errc::invalid_argument,
          {"dot", "2 and 3"});
  });
}

TEST_CASE("float sums are as accurate as pairwise ones, and repeat") {
  const std::size_t length = simulated() ? 33'013 : 3'000'017;
  auto uneven = any_numbers<float>(length, 1);
  for (auto& value : uneven)
    value += 1;
  for (const auto& values : {std::vector(length, 0.1F), uneven}) {
    const auto exact = std::accumulate(values.begin(), values.end(), 0.0);
    const auto allowed = std::abs(pairwise_sum(values) - exact) + 3e-7 * exact;
    for_each_strategy([&](test_system& on) {
      const auto sum = must(on.mgr.spawn_reduce<buffer<float>, buffer<float>>(reduce_op::sum));
      const auto input = must(on.mgr.make_buffer(values));
      const auto first = must(must(ask_on<buffer<float>>(on, sum, input)).read());
      CHECK(std::abs(first.at(0) - exact) <= allowed);
      check_same(must(must(ask_on<buffer<float>>(on, sum, input)).read()), first);
    });
  }
}

TEST_CASE("extremes and their first indices pass NaN on") {
  uncached_system own;
  for_each_strategy([](test_system& on) {
    const auto max = must(on.mgr.spawn_reduce<float>(reduce_op::max));
    const auto argmin = must(on.mgr.spawn_reduce<float, std::uint64_t>(reduce_op::argmin));
    for (const auto length : awkward_lengths()) {
      CAPTURE(length);
      auto values = small_numbers<float>(length, 1, 1000);
      if (length == 0) {
        fails(ask_on<float>(on, max, values), errc::invalid_argument, {"empty", "max"});
        fails(ask_on<std::uint64_t>(on, argmin, values), errc::invalid_argument, {"argmin"});
        continue;
      }
      CHECK(must(ask_on<float>(on, max, values)) ==
            *std::max_element(values.begin(), values.end()));
      CHECK(must(ask_on<std::uint64_t>(on, argmin, values)) ==
            std::min_element(values.begin(), values.end()) - values.begin());
      values[length / 2] = values[length - 1] = NAN;
      CHECK(std::isnan(must(ask_on<float>(on, max, values))));
      CHECK(must(ask_on<std::uint64_t>(on, argmin, values)) == length / 2);
    }
    CHECK(must(ask_on<float>(on, max, std::vector{-INFINITY})) == -INFINITY);
    CHECK(must(ask_on<std::uint64_t>(on, argmin, std::vector(70, INFINITY))) == 0);
  });
  const auto min = must(own.mgr.spawn_reduce<std::uint64_t>(reduce_op::min));
  CHECK(must(ask_on<std::uint64_t>(own, min, std::vector{UINT64_MAX, UINT64_MAX - 1})) ==
        UINT64_MAX - 1);
}

TEST_CASE("an operator of the user's keeps its order") {
  for_each_strategy([](test_system& on) {
    const auto chain = must(on.mgr.spawn_reduce<std::uint64_t>(chain_maps));
    // The first of one lane and the last of another: it has no identity.
    const auto ends = must(on.mgr.spawn_reduce<long4>(operation{"(long4)(a.lo, b.hi)"}));
    for (const auto length : awkward_lengths()) {
      CAPTURE(length);
      const auto maps = any_maps(length);
      CHECK(must(ask_on<std::uint64_t>(on, chain, maps)) ==
            std::accumulate(maps.begin(), maps.end(), no_map, chained));
      std::vector<long4> values(length);
      for (std::size_t i = 0; i < length; ++i)
        values[i][0] = values[i][3] = static_cast<std::int64_t>(i + 5);
      if (length == 0) {
        fails(ask_on<long4>(on, ends, values), errc::invalid_argument, {"no identity"});
        continue;
      }
      const auto result = must(ask_on<long4>(on, ends, values));
      CHECK((result[0] == 5 && result[3] == values.back()[3]));
    }
  });
}

TEST_CASE("rows and columns are reduced each by itself") {
  uncached_system own;
  using index = std::int64_t;
  using map = std::uint64_t;
  const auto first_max = [](const auto& x) {
    return std::max_element(x.begin(), x.end()) - x.begin();
  };
  const auto chain = [](const auto& x) {
    return std::accumulate(x.begin(), x.end(), no_map, chained);
  };
  const auto total = [](const auto& x) { return std::accumulate(x.begin(), x.end(), 0.0); };
  for_each_strategy([&](test_system& on) {
    check_lines<int, index>(on, must(on.mgr.spawn_reduce_rows<int, index>(reduce_op::argmax)), true,
                            first_max);
    check_lines<map, map>(on, must(on.mgr.spawn_reduce_columns<map>(chain_maps)), false, chain);
  });
  const auto sums = must(own.mgr.spawn_reduce_columns<double>(reduce_op::sum));
  check_lines<double, double>(own, sums, false, total);
  CHECK((must(ask_on<std::vector<double>>(own, sums, matrix<double>{{}, 0, 2})) ==
         std::vector{0.0, 0.0}));
  fails(ask_on<std::vector<double>>(own, sums, matrix<double>{{1, 2}, 1, 1, 0, 2}),
        errc::invalid_argument, {"batch of 2"});
}

TEST_CASE("a reduction that cannot work is refused at spawn") {
  uncached_system own;
  fails(own.mgr.spawn_reduce<float>(reduce_op::argmin), errc::signature_mismatch,
        {"index", "float"});
  fails(own.mgr.spawn_reduce<double, float>(reduce_op::sum), errc::signature_mismatch, {"double"});
  fails(own.mgr.spawn_reduce<short>(reduce_op::sum), errc::unsupported, {"short"});
  fails(own.mgr.spawn_reduce<int>(operation{""}), errc::invalid_argument, {"empty"});
  fails(own.mgr.spawn_reduce<int>(operation{"a + {missing}"}), errc::build_failed, {"reduce"});
  const uncached_system odd{"fast"};
  fails(odd.mgr.spawn_reduce<int>(reduce_op::sum), errc::invalid_argument, {"'fast'"});
}

} // namespace test
