// Replacements and constants, with buffers on several devices and nodes.

#include "servers.hpp"
#include "support/replacing.hpp"

#include "cluster/group/members.hpp"

namespace test {

namespace {

TEST_CASE("a replacement is one step on groups and nodes") {
  const server_process other;
  client user;
  const auto [first, second] = two_devices(user.mgr);
  const target far = user.reach(other);
  const auto all = must(user.mgr.make_group({first, second, far}));
  const std::array<std::array<target, 3>, 5> cases{{{first, second, all},
                                                    {far, far, far},
                                                    {first, first, far},
                                                    {far, first, second},
                                                    {far, far, all}}};
  for (const auto& [home_a, home_b, where] : cases) {
    const buffer_pair weights{user.mgr, home_a, home_b};
    const auto bound = must(user.mgr.spawn(pair_kernel, "pair", in<int>{}, fixed{weights.a},
                                           fixed{weights.b}, out<int>{}, where));
    check_under_replacement(weights, 2000, 40, [&] { return user.post<ints>(bound, ints(64)); });
  }
}

TEST_CASE("a replacement on a node takes large values and buffers") {
  const server_process other;
  client user;
  const auto far = user.reach(other);
  constexpr std::size_t size = 300'000;
  const auto a = must(user.mgr.make_buffer<int>(size, far));
  const auto b = must(user.mgr.make_buffer<int>(4, far));
  replacement next;
  next.add(a, iota<int>(size)).add(must(b.slice(1, 2)), must(user.mgr.make_buffer(ints{7, 8})));
  must(next.commit());
  CHECK((must(b.read()) == ints{0, 7, 8, 0}));
  CHECK((must(a.read()) == iota<int>(size)));
}

TEST_CASE("all parts of a split request see the same constants") {
  const auto [first, second] = two_devices();
  const auto both = must(mgr().make_group({first, second}));
  const buffer_pair weights{mgr(), first, first};
  auto& core = *detail::access::state(mgr());
  // The group takes this for a built-in actor that has constants and divides by elements.
  const auto typed = detail::adapter_for<ints, ints>();
  auto what =
      detail::kernel_actor_spec({.code = pair_kernel,
                                 .name = "pair",
                                 .roles = {in<int>{}.description, fixed{weights.a}.description,
                                           fixed{weights.b}.description, out<int>{}.description}},
                                *typed);
  what.kernel.reset();
  what.split = detail::by_elements({sizeof(int)}, sizeof(int));
  const auto parts = std::make_shared<std::atomic<int>>(0);
  what.split->part = [&weights, parts, plain = what.split->part](auto&&... arguments) {
    must(weights.set(++*parts));
    return plain(arguments...);
  };
  const auto actor = detail::group_for(core, both)->spawn(core, std::move(what), typed, {});
  const ints zeros(detail::least_divided_elements);
  for (int i = 0; i < 3; ++i) {
    const auto values = must(ask<ints>(actor, zeros));
    CHECK((values == ints(zeros.size(), values.at(0) % 10000 * 10001)));
  }
  check_is_split(static_cast<std::size_t>(parts->load()), first, second);
}

TEST_CASE("a pipeline's constant stays on its node") {
  const server_process other;
  client user;
  const auto far = user.reach(other);
  const buffer_pair weights{user.mgr, far, far};
  const auto stage = must(user.mgr.spawn(pair_kernel, "pair", in<int>{}, in<int_buffer>{},
                                         in<int_buffer>{}, out<int>{}, far));
  pipeline_builder<ints> builder;
  const auto actor = must(user.mgr.spawn(
      builder.finish(builder.add("pair", stage, std::get<0>(builder.inputs()),
                                 builder.constant(weights.a), builder.constant(weights.b)))));
  check_under_replacement(weights, 1000, 20, [&] { return user.post<ints>(actor, ints(64)); });
  CHECK(detail::home_of(detail::access::state(weights.a)).node != nullptr);
  CHECK(user.mgr.statistics().bytes_uploaded == 0);
}

} // namespace

} // namespace test
