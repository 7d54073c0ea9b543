#include "kernels.hpp"

#include "engine/engine.hpp"
#include "engine/mover.hpp"

#include <thread>

namespace test {

namespace {

target both_devices() {
  const auto [first, second] = two_devices();
  return must(mgr().make_group({first, second}));
}

std::size_t device_holding(const int_buffer& values) {
  return detail::home_of(detail::access::state(values)).device->info().index;
}

auto adder_on(target where) {
  return must(
      mgr().spawn(cluster_kernels, "add", in_out<int_buffer>{}, scalar<std::int32_t>{}, where));
}

} // namespace

TEST_CASE("a buffer follows its users, and all handles see the changes") {
  const auto [first, second] = two_devices();
  const auto add_here = adder_on(first);
  const auto add_there = adder_on(second);
  for (const std::size_t size : {1U, 1001U, 300'007U}) {
    const auto values = must(mgr().make_buffer(iota<std::int32_t>(size), first));
    const auto tail = must(values.slice(size / 2, size - size / 2));
    CHECK((must(ask<int_buffer>(add_there, values, 5)) == values));
    CHECK(device_holding(values) == second.index);
    must(ask<int_buffer>(add_here, tail, 100));
    must(ask<int_buffer>(add_there, values, 1));
    auto expected = affine(iota<std::int32_t>(size), 1, 6);
    for (auto i = size / 2; i < size; ++i)
      expected[i] += 100;
    CHECK((must(values.read()) == expected));
    CHECK((must(must(values.clone()).read()) == expected));
    const auto other = must(mgr().make_buffer<std::int32_t>(size, first));
    must(other.copy_from(values));
    must(values.fill(7));
    CHECK((must(other.read()) == expected));
    CHECK((must(values.read()) == ints(size, 7)));
  }
}

TEST_CASE("a buffer that is only read moves once, until it changes") {
  const auto [first, second] = two_devices();
  const auto twice =
      must(mgr().spawn(cluster_kernels, "twice", in<int_buffer>{}, out<int_buffer>{}, second));
  const auto values = must(mgr().make_buffer(iota<std::int32_t>(1001), first));
  must(must(ask<int_buffer>(twice, values)).ready());
  const auto before = mgr().statistics();
  const auto again = must(ask<int_buffer>(twice, values));
  must(again.ready());
  CHECK(mgr().statistics().bytes_uploaded == before.bytes_uploaded);
  must(values.write(ints(1001, 4)));
  CHECK((must(must(ask<int_buffer>(twice, values)).read()) == ints(1001, 8)));
  CHECK((must(again.read()) == affine(iota<std::int32_t>(1001), 2)));
}

TEST_CASE("no update is lost when two devices fight over a buffer") {
  const auto [first, second] = two_devices();
  const auto values = must(mgr().make_buffer<std::int32_t>(37, first));
  const auto add_often = [&values](const auto& adder, std::int32_t amount) {
    caf::scoped_actor self{shared().system};
    for (int i = 0; i < 200; ++i)
      post_from<int_buffer>(self, adder, values, amount).get();
  };
  std::thread other{[&, adder = adder_on(second)] { add_often(adder, 1000); }};
  add_often(adder_on(first), 1);
  other.join();
  CHECK((must(values.read()) == ints(37, 200'200)));
}

TEST_CASE("a move waits behind a gate, and passes a failure on") {
  const auto [first, second] = two_devices();
  const auto gated = must(mgr().spawn(cluster_kernels, "add", in_out<int_buffer>{},
                                      scalar<std::int32_t>{}, ticket{}, first));
  const auto add_there = adder_on(second);
  const auto values = must(mgr().make_buffer(ints{1, 2, 3}, first));
  const gate opened;
  must(ask<int_buffer>(gated, values, 10, ticket{opened}));
  must(ask<int_buffer>(add_there, values, 100));
  opened.open();
  CHECK((must(values.read()) == ints{111, 112, 113}));
  const gate cancelled;
  must(ask<int_buffer>(gated, values, 10, ticket{cancelled}));
  must(ask<int_buffer>(add_there, values, 100));
  cancelled.cancel();
  fails(values.read(), errc::cancelled);
  must(values.write(ints{4, 5, 6}));
  must(ask<int_buffer>(gated, values, 1, ticket{}));
  CHECK((must(values.read()) == ints{5, 6, 7}));
}

TEST_CASE("a group has the handle type of one device, and keeps the order of results") {
  const auto size = [](const ints& x) { return x.size(); };
  const auto spawn_on = [&](target where) {
    return must(mgr().spawn(cluster_kernels, "churn", in<std::int32_t>{}, out<std::int32_t>{size},
                            scalar<std::int32_t>{}, where));
  };
  decltype(spawn_on({})) churn = spawn_on(both_devices());
  const auto rounds_of = [](std::int32_t i) { return i % 5 == 0 ? 20'000 : 3; };
  auto& self = shared().self;
  for (std::int32_t i = 0; i < 100; ++i)
    detail::send(self, churn, iota<std::int32_t>(7, i), rounds_of(i));
  for (std::int32_t i = 0; i < 100; ++i)
    self->receive([&](ints& y) { CHECK((y == churned(iota<std::int32_t>(7, i), rounds_of(i)))); },
                  [](caf::error& error) { FAIL_CHECK(compute::to_string(error)); });
}

TEST_CASE("a request goes where its buffer is") {
  const auto [first, second] = two_devices();
  const auto twice = must(
      mgr().spawn(cluster_kernels, "twice", in<int_buffer>{}, out<int_buffer>{}, both_devices()));
  for (const auto& home : {first, second}) {
    const auto values = must(mgr().make_buffer(iota<std::int32_t>(1'000'003), home));
    const auto result = must(ask<int_buffer>(twice, values));
    CHECK(device_holding(result) == home.index);
    CHECK((must(result.read()) == affine(iota<std::int32_t>(1'000'003), 2)));
  }
}

TEST_CASE("a group builds, allocates, binds buffers and refuses as one device does") {
  const auto group = both_devices();
  const auto built = must(mgr().build(cluster_kernels, {}, group));
  CHECK(built.kernels().size() == must(mgr().build(cluster_kernels)).kernels().size());
  const auto offsets = must(mgr().make_buffer(iota<std::int32_t>(33), group));
  const auto sum =
      must(mgr().spawn(built, "sum", in<std::int32_t>{33}, fixed{offsets}, out<std::int32_t>{}));
  CHECK((must(ask<ints>(sum, ints(33, 9))) == iota<std::int32_t>(33, 9)));
  fails(ask<ints>(sum, ints(3)), errc::invalid_argument, {"kernel 'sum'", "at least 33"});
  fails(ask<ints>(caf::actor_cast<caf::actor>(sum), 1.5), errc::unexpected_message);
  fails(mgr().spawn(built, "sum", in<float>{}), errc::signature_mismatch);
  fails(mgr().spawn("kernel void", "sum", in<float>{}, group), errc::build_failed);
  fails(mgr().make_group(std::vector<target>{}), errc::no_device);
}

TEST_CASE("a gated request at a group holds up no other, and is answered when the actor ends") {
  const auto twice = must(mgr().spawn(cluster_kernels, "twice", in<std::int32_t>{},
                                      out<std::int32_t>{}, ticket{}, both_devices()));
  const gate barrier;
  auto held = post<ints>(twice, ints{1}, ticket{barrier});
  CHECK((must(ask<ints>(twice, ints{2}, ticket{})) == ints{4}));
  caf::anon_send_exit(twice, caf::exit_reason::kill);
  fails(held.get(), errc::shut_down);
}

TEST_CASE("large products and reductions are split, and right whichever way they go") {
  const auto& [a, b, c] = large_product::get();
  const auto group = both_devices();
  const auto matmul = must(mgr().spawn_matmul<float>(group));
  for (int round = 0; round < 6; ++round) {
    const auto product = must(ask<matrix<float>>(matmul, a, b));
    CHECK((product == matrix<float>{c, a.rows, b.columns, b.columns}));
  }
  fails(ask<matrix<float>>(matmul, a, a), errc::invalid_argument, {"do not fit"});

  const auto sum = must(mgr().spawn_reduce<std::int32_t, std::int64_t>(reduce_op::sum, group));
  const auto least = must(mgr().spawn_reduce<float>(reduce_op::min, group));
  const std::int64_t count = 3'000'017;
  for (int round = 0; round < 6; ++round) {
    CHECK(must(ask<std::int64_t>(sum, iota<std::int32_t>(count))) == count * (count - 1) / 2);
    auto values = iota<float>(count, 5);
    values[round % 2 == 0 ? 1 : count - 1] = round < 2 ? NAN : -1;
    const auto found = must(ask<float>(least, values));
    CHECK((round < 2 ? std::isnan(found) : found == -1));
  }
}

TEST_CASE("large transforms are split, with their tables and parameters whole") {
  const expr::variable shift{"shift", expr::type::int32};
  const expr::array lookup{"lookup", expr::type::int32};
  const auto group = both_devices();
  const auto mapped = must(
      mgr().spawn(transform{lookup[expr::_1 % 3] + expr::_1 * shift, table<std::int32_t>{lookup},
                            in_out<std::int32_t>{}, parameter<std::int32_t>{shift}},
                  group));
  const auto largest =
      must(mgr().spawn(transform{expr::_1 - expr::_2, in<std::int32_t>{}, in<std::int32_t>{},
                                 reduced<std::int32_t>{reduce_op::max}},
                       group));
  const auto values = iota<std::int32_t>(2'000'003);
  auto expected = affine(values, 2);
  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] += 10 * static_cast<std::int32_t>(i % 3);
  for (int round = 0; round < 6; ++round) {
    CHECK((must(ask<ints>(mapped, ints{0, 10, 20}, values, 2)) == expected));
    CHECK(must(ask<std::int32_t>(largest, expected, values)) == 2'000'000 + 20);
  }
  fails(ask<std::int32_t>(largest, values, ints(1'500'000)), errc::invalid_argument);
}

} // namespace test
