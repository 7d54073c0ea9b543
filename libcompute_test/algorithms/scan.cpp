#include "algorithms/support.hpp"

namespace test {

TEST_CASE("scans are right at awkward lengths") {
  for_each_strategy([](test_system& on) {
    const auto sums = must(on.mgr.spawn_scan<float>(reduce_op::sum));
    const auto chains = must(on.mgr.spawn_scan<std::uint64_t>(chain_maps));
    const auto earlier =
        must(on.mgr.spawn_scan<std::uint64_t>(chain_maps, scan_options{.exclusive = true}));
    for (const auto length : awkward_lengths()) {
      CAPTURE(length);
      auto values = small_numbers<float>(length, 1);
      const auto got = must(ask_on<std::vector<float>>(on, sums, values));
      std::partial_sum(values.begin(), values.end(), values.begin());
      CHECK((got == values));
      const auto maps = any_maps(length);
      auto wanted = maps;
      std::partial_sum(maps.begin(), maps.end(), wanted.begin(), chained);
      check_same(must(ask_on<decltype(wanted)>(on, chains, maps)), wanted);
      wanted.insert(wanted.begin(), no_map);
      wanted.pop_back();
      check_same(must(ask_on<decltype(wanted)>(on, earlier, maps)), wanted);
    }
  });
}

TEST_CASE("a scan in place changes a buffer, and no vector that someone holds") {
  for_each_strategy([](test_system& on) {
    const scan_options options{.exclusive = true, .in_place = true};
    const auto values = small_numbers<float>(awkward_lengths().back(), 1);
    auto wanted = values;
    std::exclusive_scan(values.begin(), values.end(), wanted.begin(), 0.0F);
    const auto whole = must(on.mgr.make_buffer(values));
    const auto resident = must(on.mgr.spawn_scan<buffer<float>>(reduce_op::sum, options));
    CHECK((must(ask_on<buffer<float>>(on, resident, whole)) == whole));
    CHECK((must(whole.read()) == wanted));
    auto held = must(on.mgr.make_host_array<float>(values.size()));
    std::copy(values.begin(), values.end(), held.begin());
    const auto on_host = must(on.mgr.spawn_scan<host_array<float>>(reduce_op::sum, options));
    const auto result = must(ask_on<host_array<float>>(on, on_host, held));
    CHECK(std::equal(result.begin(), result.end(), wanted.begin(), wanted.end()));
    CHECK(std::equal(values.begin(), values.end(), std::as_const(held).begin()));
  });
}

TEST_CASE("a scan widens, and takes an operator without an identity") {
  uncached_system own;
  const auto wide = must(own.mgr.spawn_scan<std::int32_t, std::int64_t>(reduce_op::sum));
  check_same(
      must(ask_on<std::vector<std::int64_t>>(own, wide, std::vector{INT32_MIN, INT32_MIN, 1})),
      {INT32_MIN, 2L * INT32_MIN, 2L * INT32_MIN + 1});
  for_each_strategy([](test_system& on) {
    const auto fill = must(on.mgr.spawn_scan<int>(operation{"b != 0 ? b : a"}));
    auto values = small_numbers<int>(awkward_lengths().back(), 1, 2);
    const auto got = must(ask_on<std::vector<int>>(on, fill, values));
    std::partial_sum(values.begin(), values.end(), values.begin(),
                     [](int a, int b) { return b != 0 ? b : a; });
    check_same(got, values);
  });
}

TEST_CASE("a filter keeps the matching elements in their order") {
  uncached_system own;
  for_each_strategy([](test_system& on) {
    const auto filter = must(on.mgr.spawn_filter<int, buffer<int>>("x % 3 == 1"));
    const auto check = [&](std::vector<int> values) {
      const auto kept = must(ask_on<buffer<int>>(on, filter, values));
      std::erase_if(values, [](int x) { return x % 3 != 1; });
      check_same(must(kept.read()), values);
    };
    for (const auto length : awkward_lengths())
      check(any_numbers<int>(length, length));
    check(std::vector(5000, 1));
    check(std::vector(5000, 0));
  });
  check_same(must(ask_on<std::vector<int>>(own, must(own.mgr.spawn_filter<int>("x % 3 == 1")),
                                           iota<int>(9))),
             {1, 4, 7});
}

TEST_CASE("a scan that cannot work is refused at spawn") {
  uncached_system own;
  fails(own.mgr.spawn_scan<int>(operation{"b"}, scan_options{.exclusive = true}),
        errc::invalid_argument, {"scan", "identity"});
  fails(own.mgr.spawn_scan<int, std::int64_t>(reduce_op::argmax), errc::unsupported, {"indices"});
  fails(own.mgr.spawn_scan<int, std::int64_t>(reduce_op::sum, scan_options{.in_place = true}),
        errc::signature_mismatch, {"in place"});
  fails(own.mgr.spawn_filter<int>("y > 0"), errc::build_failed, {"filter"});
}

} // namespace test
