#include "servers.hpp"

#include "engine/mover.hpp"

namespace test {

namespace {

bool is_on_a_node(const int_buffer& values) {
  return detail::home_of(detail::access::state(values)).node != nullptr;
}

auto churner(client& user, target where) {
  return must(user.mgr.spawn(cluster_kernels, "churn", in<std::int32_t>{}, out<std::int32_t>{},
                             scalar<std::int32_t>{}, where));
}

/// Sends requests, calls `trouble` after the first answer, and checks all answers and their order.
template <class Handle, class Trouble>
void churn_through(client& user, const Handle& churn, Trouble trouble) {
  constexpr std::int32_t count = 40;
  constexpr std::int32_t rounds = 100'000;
  for (std::int32_t i = 0; i < count; ++i)
    detail::send(user.self, churn, iota<std::int32_t>(5, i), rounds);
  for (std::int32_t i = 0; i < count; ++i) {
    user.self->receive([&](ints& y) { CHECK((y == churned(iota<std::int32_t>(5, i), rounds))); },
                       [](caf::error& error) { FAIL_CHECK(compute::to_string(error)); });
    if (i == 0)
      trouble();
  }
  // An answer too many would come before this one.
  detail::send(user.self, churn, ints{7}, 0);
  user.self->receive([](ints& y) { CHECK((y == ints{7})); });
}

struct labelled {
  std::string label;
  floats values;
  bool flag = false;
};

template <class Inspector>
detail::inspect_result<Inspector> inspect(Inspector& f, labelled& x) {
  return detail::inspect_fields(f, x.label, x.values, x.flag);
}

} // namespace

} // namespace test

CAF_BEGIN_TYPE_ID_BLOCK(cluster_test, caf::first_custom_type_id)
CAF_ADD_TYPE_ID(cluster_test, (test::labelled))
CAF_END_TYPE_ID_BLOCK(cluster_test)

namespace test {

TEST_CASE("a published actor's values arrive bit for bit") {
  register_test_types<caf::id_block::cluster_test>();
  client owner;
  client user;
  const auto keep = must(
      owner.mgr.spawn(cluster_kernels, "keep_bits", in<float>{}, scalar<float>{}, out<float>{}));
  const auto port = must(publish(owner.mgr, keep));
  const auto proxy = must(connect<std::decay_t<decltype(keep)>>(user.mgr, port.address()));
  for (const std::size_t size : {2U, 1001U, 65'530U, 65'536U, 1'000'003U}) {
    auto values = odd_floats(size);
    const auto first = odd_floats(8)[1 + size % 2];
    const auto reply = must(user.ask<floats>(proxy, values, first));
    values[0] = first;
    CHECK(same_bits(reply, values));
  }
  CHECK(must(user.ask<floats>(proxy, floats{}, 1.F)).empty());

  const auto mapped = must(owner.mgr.spawn(
      cluster_kernels, "keep_bits", in<float>{}, scalar<float>{}, out<float>{},
      map_request{[](const labelled& x) -> caf::expected<std::tuple<floats, float>> {
        if (x.values.empty())
          return make_error(errc::invalid_argument, "nothing in " + x.label);
        return std::tuple{x.values, x.values[0]};
      }},
      map_reply{[](floats y, const labelled& x) {
        return labelled{x.label + '!', std::move(y), !x.flag};
      }}));
  must(port.publish(mapped, "mapped"));
  const auto other =
      must(connect<actor_of<labelled(labelled)>>(user.mgr, port.address(), "mapped"));
  const auto reply = must(user.ask<labelled>(other, labelled{"odd", odd_floats(9)}));
  CHECK((reply.label == "odd!" && reply.flag && same_bits(reply.values, odd_floats(9))));
  fails(user.ask<labelled>(other, labelled{"this", {}}), errc::invalid_argument,
        {"nothing in this"});

  fails(port.publish(mapped, "mapped"), errc::invalid_argument, {"taken"});
  fails(connect<actor_of<ints(ints)>>(user.mgr, port.address()), errc::signature_mismatch,
        {"float"});
  fails(connect<actor_of<ints(ints)>>(user.mgr, port.address(), "x"), errc::unknown_kernel);
  fails(connect(user.mgr, port.address()), errc::no_device);
  fails(connect(user.mgr, "127.0.0.1"), errc::invalid_argument, {"HOST:PORT"});
  fails(connect(mgr(), port.address()), errc::not_set_up, {"setup_cluster"});
  fails(publish(owner.mgr, keep, {.bind = "0.0.0.0"}), errc::not_permitted, {"TLS"});
}

TEST_CASE("a chain of published actors moves no array") {
  client owner;
  client user;
  const auto twice =
      must(owner.mgr.spawn(cluster_kernels, "twice", in<int_buffer>{}, out<int_buffer>{}));
  const auto add = must(owner.mgr.spawn(cluster_kernels, "add", in_out<int_buffer>{},
                                        scalar<std::int32_t>{}, ticket{}));
  const auto port = must(publish(owner.mgr, twice));
  must(port.publish(add, "add"));
  const auto far_twice = must(connect<std::decay_t<decltype(twice)>>(user.mgr, port.address()));
  const auto far_add = must(connect<std::decay_t<decltype(add)>>(user.mgr, port.address(), "add"));
  auto values = must(user.ask<int_buffer>(far_twice, must(user.mgr.make_buffer(ints{1, 2, 3}))));
  must(values.ready());
  const auto before = owner.mgr.statistics();
  const gate barrier;
  CHECK((must(user.ask<int_buffer>(far_add, values, 1, ticket{barrier})) == values));
  values = must(user.ask<int_buffer>(far_twice, values));
  barrier.open();
  must(values.ready());
  CHECK(owner.mgr.statistics().bytes_uploaded == before.bytes_uploaded);
  CHECK(owner.mgr.statistics().bytes_downloaded == before.bytes_downloaded);
  CHECK((must(values.read()) == ints{6, 10, 14}));
}

TEST_CASE("a node takes the same calls and roles as a device") {
  const server_process process;
  client user;
  const auto far = user.reach(process);
  CHECK(far.devices.at(far.default_device).name == current_device().name);
  CHECK(far.devices.front().node == process.address);
  auto& owner = user.mgr;
  const auto built = must(owner.build(cluster_kernels, {}, far));
  CHECK(built.device().node == process.address);

  INFO("sizes, mappings and errors");
  const auto even = must(
      owner.spawn(built, "keep_even", nd_range{{1}}, in<std::int32_t>{}, scalar<std::int32_t>{},
                  out<std::int32_t>{[](std::int32_t n) { return n; }}.trimmed_by(3),
                  scratch<std::int32_t>{1}, map_request{[](std::int32_t n) {
                    return std::tuple{iota<std::int32_t>(std::size_t(n)), n};
                  }}));
  CHECK((must(user.ask<ints>(even, 7)) == ints{0, 2, 4, 6}));
  fails(owner.spawn(built, "twice", in<float>{}, out<float>{}), errc::signature_mismatch);
  fails(owner.spawn("kernel void f() { oops; }", "f", far), errc::build_failed, {"oops"});
  const temporary_folder folder;
  folder.write("in/factor.h", "#pragma once\n#define FACTOR (BASE + 1)\n");
  const auto file =
      folder.write("scale.cl", "#include \"in/factor.h\"\nkernel void scale(global "
                               "int* x, int y) { x[get_global_id(0)] *= FACTOR * y; }");
  const auto scale = must(owner.spawn(source::file(file), "scale", in_out<std::int32_t>{2},
                                      fixed{5}, build_options{.macros = {{"BASE", "2"}}}, far));
  CHECK((must(user.ask<ints>(scale, iota<std::int32_t>(700'001))) ==
         affine(iota<std::int32_t>(700'001), 15)));
  fails(user.ask<ints>(scale, ints{1}), errc::invalid_argument, {"at least 2", "127.0.0.1"});

  INFO("images");
  const image_shape shape{{5, 3}, {channel_order::rgba, channel_type::unsigned8}};
  auto pixels = must(owner.make_host_image(shape, 32, far));
  for (std::uint32_t y = 0; y < 3; ++y)
    std::iota(pixels.row<std::uint32_t>(y).begin(), pixels.row<std::uint32_t>(y).end(), 10 * y);
  const auto mirror =
      must(owner.spawn(built, "mirror", in<image>{}, fixed{sampler{}}, out<image>{}));
  for (const auto where : {target{far}, target{}}) {
    const auto result = must(user.ask<image>(mirror, must(owner.make_image(pixels, where))));
    const auto found = must(must(result.clone()).read());
    for (std::uint32_t i = 0; i < 15; ++i)
      CHECK(found.row<std::uint32_t>(i / 5)[i % 5] == 10 * (i / 5) + 4 - i % 5);
  }

  INFO("tickets and gates");
  const auto twice =
      must(owner.spawn(built, "twice", in<std::int32_t>{}, out<std::int32_t>{}, ticket{}));
  const gate barrier;
  const ticket kept{barrier};
  const ticket dropped{barrier};
  const ticket late{barrier};
  auto first = user.post<ints>(twice, ints{1}, kept);
  auto second = user.post<ints>(twice, ints{2}, dropped);
  auto third = user.post<ints>(twice, ints{2}, late);
  CHECK((must(user.ask<ints>(twice, ints{3}, ticket{})) == ints{6}));
  CHECK(dropped.cancel());
  fails(second.get(), errc::cancelled);
  late.set_deadline(std::chrono::steady_clock::now());
  fails(third.get(), errc::deadline_exceeded);
  CHECK((kept.status() == ticket_status::queued));
  barrier.open();
  CHECK((must(first.get()) == ints{2}));
  CHECK((kept.status() == ticket_status::complete));
}

TEST_CASE("buffers stay on their node, and move when they are used elsewhere") {
  const server_process one;
  const server_process other;
  client user;
  const auto far = user.reach(one);
  const auto add_on = [&](target where) {
    return must(user.mgr.spawn(cluster_kernels, "add", in_out<int_buffer>{}, scalar<std::int32_t>{},
                               where));
  };
  const std::array adders{add_on(far), add_on(user.reach(other)), add_on({}), add_on(far)};
  for (const std::size_t size : {12U, 300'007U}) {
    const auto values = must(user.mgr.make_buffer<std::int32_t>(size, far));
    auto expected = iota<std::int32_t>(size);
    // The small changes must not overtake the large one.
    must(values.write(expected));
    must(values.write(ints{-1, -2}, 1));
    must(must(values.slice(10, 2)).fill(9));
    must(values.write_block({{3, 4}, {1, 1}, {1, 2}}, ints{40, 70}));
    std::tie(expected[1], expected[2], expected[4], expected[7], expected[10], expected[11]) =
        std::tuple{-1, -2, 40, 70, 9, 9};
    const auto copy = must(values.clone());
    for (const auto& adder : adders)
      CHECK((must(user.ask<int_buffer>(adder, values, 25)) == values));
    CHECK(is_on_a_node(values));
    CHECK((must(values.read()) == affine(expected, 1, 100)));
    CHECK((must(copy.read_block({{3, 4}, {1, 0}, {1, 3}})) == ints{-1, 40, 70}));
    must(copy.copy_from(must(user.mgr.make_buffer(ints{5, 6})), 3));
    ints found(3);
    must(copy.read_into(found, 2));
    CHECK((found == ints{-2, 5, 6}));
    fails(values.read(size, 1), errc::invalid_argument, {"out of range"});
    const auto sum = must(user.mgr.spawn(cluster_kernels, "sum", fixed{values}, in<std::int32_t>{},
                                         out<std::int32_t>{}, user.reach(other)));
    CHECK((must(user.ask<ints>(sum, ints{1, 1})) == ints{101, 100}));
  }
}

TEST_CASE("a node frees a buffer with its last handle, or when its client is lost") {
  const server_process process{{"--compute.memory-limit=50000000"}};
  const auto allocate = [&](client& user) {
    return user.mgr.make_buffer<std::byte>(30'000'000, user.reach(process));
  };
  client second;
  buffer<std::byte> outliving;
  {
    client first;
    outliving = must(allocate(first));
    fails(allocate(first), errc::out_of_memory);
    outliving = {};
    outliving = eventually([&] { return allocate(first); });
    fails(allocate(second), errc::out_of_memory);
  }
  eventually([&] { return allocate(second); });
  fails(outliving.read(), errc::shut_down);
}

TEST_CASE("a job survives the death or suspension of a node, which can then rejoin") {
  std::optional<server_process> flaky{std::in_place};
  server_process steady;
  client user{std::chrono::seconds{3}};
  const auto far = user.reach(*flaky);
  const auto group = must(user.mgr.make_group({far, user.reach(steady)}));
  const auto churn = churner(user, group);
  const auto alone = churner(user, far);
  const auto matmul = must(user.mgr.spawn_matmul<float>(group));
  const auto& [a, b, c] = large_product::get();
  const auto await_return = [&] { eventually([&] { return user.ask<ints>(alone, ints{1}, 1); }); };

  const auto values = must(user.mgr.make_buffer(ints{1}, far));
  churn_through(user, churn, [&] { flaky->suspend(); });
  fails(user.ask<ints>(alone, ints{1}, 1), errc::unreachable, {flaky->address});
  flaky->resume();
  await_return();
  fails(values.read(), errc::unreachable);

  flaky->suspend();
  auto product = user.post<matrix<float>>(matmul, a, b);
  auto lost = user.post<ints>(alone, ints{1}, 1);
  const auto port = flaky->port();
  flaky.reset();
  CHECK((must(product.get()).data == c));
  fails(lost.get(), errc::unreachable);

  flaky.emplace(std::vector<std::string>{"--allow-source"}, port);
  await_return();
  CHECK((must(user.ask<matrix<float>>(matmul, a, b)).data == c));
  churn_through(user, churn, [&] { steady.end(SIGKILL); });
}

TEST_CASE("a request on a buffer is repeated only if that is not changed and has another copy") {
  server_process process;
  client user;
  const auto far = user.reach(process);
  const auto group = must(user.mgr.make_group({far, current_device()}));
  const auto spawn_twice = [&](target where) {
    return must(
        user.mgr.spawn(cluster_kernels, "twice", in<int_buffer>{}, out<std::int32_t>{}, where));
  };
  const auto twice = spawn_twice(group);
  const auto add = must(
      user.mgr.spawn(cluster_kernels, "add", in_out<int_buffer>{}, scalar<std::int32_t>{}, group));
  const auto copied = must(user.mgr.make_buffer(ints{1}));
  must(user.ask<ints>(spawn_twice(far), copied));
  const auto only_there = must(user.mgr.make_buffer(ints{2}, far));
  const auto changed = must(user.mgr.make_buffer(ints{3}, far));
  process.suspend();
  auto repeated = user.post<ints>(twice, copied);
  auto without_input = user.post<ints>(twice, only_there);
  auto with_effect = user.post<int_buffer>(add, changed, 1);
  // A refusal shows that an actor has passed on the requests before it.
  for (const auto& next : {caf::actor_cast<caf::actor>(twice), caf::actor_cast<caf::actor>(add)})
    fails(user.ask<ints>(next, 1.5), errc::unexpected_message);
  process.end(SIGKILL);
  CHECK((must(repeated.get()) == ints{2}));
  fails(without_input.get(), errc::unreachable);
  fails(with_effect.get(), errc::unreachable);
}

TEST_CASE("SIGTERM finishes or answers what is pending") {
  server_process process;
  client user;
  const auto churn =
      must(user.mgr.spawn(cluster_kernels, "churn", in<std::int32_t>{1}, out<std::int32_t>{},
                          scalar<std::int32_t>{}, ticket{}, user.reach(process)));
  const gate barrier;
  auto held = user.post<ints>(churn, ints{1}, 1, ticket{barrier});
  auto running = user.post<ints>(churn, ints{2}, 100'000'000, ticket{});
  // This one is refused at once, which shows that the server has the other two.
  caf::scoped_actor other{user.system};
  fails(post_from<ints>(other, churn, ints{}, 0, ticket{}).get(), errc::invalid_argument);
  CHECK(process.end(SIGTERM) == 0);
  fails(held.get(), errc::unreachable, {"shutting down"});
  CHECK((must(running.get()) == churned(ints{2}, 100'000'000)));
}

} // namespace test
