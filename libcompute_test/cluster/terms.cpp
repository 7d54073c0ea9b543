// The options of scheduling.hpp on groups and nodes.

#include "servers.hpp"

#include "actors/manager/manager_core.hpp"
#include "cluster/group/actor_spec.hpp"
#include "cluster/server/client_terms.hpp"
#include "compute/scheduling.hpp"

namespace test {

namespace {

using namespace std::chrono_literals;

using number = std::int32_t;
using two_arrays = std::tuple<ints, ints>;

const char* const item_kernels = R"(
kernel void spread(global int* x, int k, global int* y, uint n) {
  const size_t i = get_global_id(0);
  if (i < n) {
    y[2 * i] = x[i];
    y[2 * i + 1] = k;
    x[i] += k;
  }
}

kernel void count(global int* x, int n) { x[get_global_id(0)] = n; }

kernel __attribute__((reqd_work_group_size(7, 1, 1))) void sevens(global int* x) {
  x[get_global_id(0)] *= 2;
}
)";

two_arrays spread(const ints& x, number k) {
  ints y;
  for (const auto value : x)
    y.insert(y.end(), {value, k});
  return {affine(x, 1, k), y};
}

/// A device and a node, and the group of both.
struct mixed_group {
  server_process other;
  client user;
  compute::node far = user.reach(other);
  target both = must(user.mgr.make_group({must(user.mgr.default_device()), far}));
};

TEST_CASE("an independent kernel is split over a group, with all its results") {
  mixed_group on;
  const auto& owner = on.user.mgr;
  const auto twice_as_long = [](const ints& x) { return 2 * x.size(); };
  const auto actor =
      must(owner.spawn(item_kernels, "spread", nd_range{.local = {48}, .round_up = true},
                       in_out<number>{}, scalar<number>{}, out<number>{twice_as_long},
                       element_count<std::uint32_t>{}, independent{}, on.both));
  const auto x = iota<number>(1'000'003);
  for (number round = 0; round < 5; ++round)
    CHECK((must(on.user.ask<two_arrays>(actor, x, round)) == spread(x, round)));
  CHECK((must(on.user.ask<two_arrays>(actor, ints{1, 2}, 3)) == spread({1, 2}, 3)));
}

TEST_CASE("each part has its own count, and a kernel that is not declared independent runs whole") {
  mixed_group on;
  constexpr number size = 1 << 21;
  const auto counts = [&](auto... options) {
    const auto actor =
        must(on.user.mgr.spawn(item_kernels, "count", nd_range{{size}}, out<number>{size},
                               element_count<number>{}, on.both, options...));
    return must(on.user.ask<ints>(actor, launch{}));
  };
  CHECK((counts() == ints(size, size)));
  CHECK((counts(independent{}) == ints(size, size / 2)));
}

TEST_CASE("a request whose parts a device refuses runs whole") {
  const auto [first, second] = two_devices();
  const auto actor = must(mgr().spawn(item_kernels, "sevens", in_out<number>{}, independent{},
                                      must(mgr().make_group({first, second}))));
  const auto x = iota<number>(1'400'000);
  CHECK((must(ask<ints>(actor, x)) == affine(x, 2)));
  fails(ask<ints>(actor, ints(1'400'001)), errc::invalid_range, {"1400001"});
}

TEST_CASE("only a request with whole shares for each work item divides") {
  const auto divides = [](const nd_range& range, std::size_t length, std::size_t least = 0) {
    detail::kernel_description kernel{"", "k", {}, {}, {range}};
    kernel.roles = {in<number>{least}.description, out<number>{}.description};
    kernel.independent = true;
    const auto spec = detail::kernel_actor_spec(kernel, *detail::untyped_adapter());
    return spec.split->divide({{detail::to_operand(ints(length))}, nullptr, {least, {}, range}})
        .has_value();
  };
  constexpr std::size_t items = 1 << 20;
  CHECK(divides({}, items, items));
  CHECK(divides({{items}, {}, {0}}, 3 * items, 3 * items));
  CHECK(!divides({{items}}, 3 * items, items));
  CHECK(!divides({}, items - 1, items - 1));
  CHECK(!divides({{items}}, items + 1, items + 1));
  CHECK(!divides({{items}}, 0));
  CHECK(!divides({{items}}, items, 2 * items));
  CHECK(!divides({{items, 1}}, items, items));
  CHECK(!divides({{items}, {}, {1}}, items, items));
}

TEST_CASE("a warm-up runs on every member, and does not count as a request") {
  mixed_group on;
  const auto& owner = on.user.mgr;
  const auto runs = must(owner.make_buffer(ints{0, 10}));
  const auto add = must(owner.spawn(cluster_kernels, "add", in_out<int_buffer>{}, scalar<number>{},
                                    warm_up{runs, 1}, on.both));
  CHECK((must(runs.read()) == ints{2, 12}));
  const auto totals = must(statistics_for(owner, add));
  CHECK(totals.requests == 0);
  CHECK(totals.batches == 0);
  fails(owner.spawn_dot<number>(warm_up{ints{1}, ints{}}, on.far), errc::invalid_argument,
        {"warm_up", "node"});
}

TEST_CASE("a group and a node take priorities and batching") {
  mixed_group on;
  for (const target place : {target{on.far}, on.both}) {
    const auto spawn = [&](batching rule) {
      return on.user.mgr.spawn(cluster_kernels, "twice", in<number>{}, out<number>{}, ticket{},
                               independent{}, priority::low, rule, place);
    };
    fails(spawn({0}), errc::invalid_argument, {"batching"});
    const auto twice = must(spawn({8, 1ms}));
    for (number i = 0; i < 50; ++i)
      detail::send(on.user.self, twice, iota<number>(static_cast<std::size_t>(i), i), ticket{});
    for (number i = 0; i < 50; ++i)
      on.user.self->receive(
          [&](ints& y) { CHECK((y == affine(iota<number>(static_cast<std::size_t>(i), i), 2))); },
          [](caf::error& error) { FAIL_CHECK(compute::to_string(error)); });
    const ticket urgent;
    urgent.set_priority(priority::high);
    urgent.finish_by(std::chrono::steady_clock::now() + 1h);
    CHECK((must(on.user.ask<ints>(twice, ints{4}, urgent)) == ints{8}));
  }
}

TEST_CASE("a client has one account on each engine, and bounded batching") {
  auto& core = *detail::access::state(mgr());
  const auto [first, second] = two_devices();
  const auto accounts = detail::make_client_accounts();
  const auto modest = detail::client_terms{accounts, {}}.on(core.engine_for(first));
  const detail::client_terms greedy{accounts, {priority::high, batching{SIZE_MAX, 1h}}};
  const auto granted = greedy.on(core.engine_for(first));
  CHECK(granted.payer == modest.payer);
  CHECK(granted.payer != greedy.on(core.engine_for(second)).payer);
  CHECK(granted.payer != detail::make_client_accounts()(core.engine_for(first)));
  CHECK((granted.priority == priority::high));
  CHECK(granted.batching.value().most == 1024);
  CHECK((granted.batching.value().wait == 1s));
}

TEST_CASE("only a manifest gives a registered kernel a count") {
  const temporary_folder folder;
  folder.write("both.cl", R"(
kernel void negate(global int* x, int n) {
  if (get_global_id(0) < n)
    x[get_global_id(0)] = -x[get_global_id(0)];
}

kernel void number(global int* x, int n) {
  if (get_global_id(0) < n)
    x[get_global_id(0)] = get_global_id(0);
}
)");
  folder.write("both.json", R"({"version": 2, "kernels": {
  "negate": {
    "independent": true,
    "range": {"global": [[1, 10000000]]},
    "parameters": [
      {"name": "x", "role": "in_out", "length": "n"},
      {"name": "n", "role": "element_count"}]},
  "number": {
    "range": {"global": [[1, 10000000]]},
    "parameters": [
      {"name": "x", "role": "in_out", "length": "n"},
      {"name": "n", "role": "scalar"}]}}})");
  const server_process other{{"--kernels", folder.path.string()}};
  client user;
  const auto far = user.reach(other);
  const auto spawn = [&](const char* name, auto count, auto... options) {
    return user.mgr.spawn(source::registered(), name, nd_range{.local = {8}, .round_up = true},
                          in_out<number>{}, std::move(count), far, options...);
  };
  const auto negate = must(spawn("negate", element_count<number>{}));
  for (number i = 1; i < 40; ++i)
    detail::send(user.self, negate, iota<number>(static_cast<std::size_t>(i), i));
  for (number i = 1; i < 40; ++i)
    user.self->receive(
        [&](ints& y) { CHECK((y == affine(iota<number>(static_cast<std::size_t>(i), i), -1))); },
        [](caf::error& error) { FAIL_CHECK(compute::to_string(error)); });
  fails(spawn("negate", scalar<number>{}), errc::not_permitted, {"role element_count"});
  fails(spawn("number", element_count<number>{}), errc::not_permitted, {"role scalar"});
  const auto too_many = must(user.mgr.spawn(source::registered(), "negate", nd_range{{4}},
                                            in_out<number>{}, element_count<number>{}, far));
  fails(user.ask<ints>(too_many, ints(3)), errc::not_permitted, {"n = 4"});

  // If the server believed this, it would merge the requests, and the numbers would run on.
  const auto numbered = must(spawn("number", scalar<number>{}, independent{}, batching{4, 20ms}));
  for (int i = 0; i < 4; ++i)
    detail::send(user.self, numbered, ints(8), 8);
  for (int i = 0; i < 4; ++i)
    user.self->receive([](ints& y) { CHECK((y == iota<number>(8))); },
                       [](caf::error& error) { FAIL_CHECK(compute::to_string(error)); });
}

} // namespace

} // namespace test
