// Matrices and tensors on groups, on nodes and on the wire.

#include "servers.hpp"

#include "cluster/wire/versions.hpp"
#include "compute/tensor.hpp"

namespace test {

namespace {

using int_tensor = tensor<std::int32_t>;

TEST_CASE("shapes survive groups and nodes") {
  const server_process other;
  client user;
  const auto [first, second] = two_devices(user.mgr);
  const target far = user.reach(other);
  for (const auto where : {far, must(user.mgr.make_group({first, second, far}))}) {
    const auto twice =
        must(user.mgr.spawn(transform{expr::_1 * 2, in<int_tensor>{}, out<int_tensor>{}}, where));
    for (const std::size_t rows : {2U, 200'000U, 200'000U}) {
      const int_tensor given{iota<int>(rows * 6), {rows, 2, 3}};
      CHECK((must(user.ask<int_tensor>(twice, given)) ==
             int_tensor{affine(given.data, 2), given.shape}));
    }
    fails(user.ask<int_tensor>(twice, int_tensor{{1}, {2}}), errc::invalid_argument, {"needs 2"});
    const auto negated =
        must(user.mgr.spawn(transform{-expr::_1, in<matrix<int>>{}, out<matrix<int>>{}}, where));
    CHECK((must(user.ask<matrix<int>>(negated, matrix<int>{{1, 2, 100}, 2, 1})) ==
           matrix<int>{{-1, -2}, 2, 1, 1}));
    const auto add =
        must(user.mgr.spawn(cluster_kernels, "add", in_out<tensor<int_buffer>>{}, fixed{1}, where));
    const auto held = must(make_tensor(user.mgr, int_tensor{{1, 2}, {1, 2, 1}}, where));
    CHECK((must(user.ask<tensor<int_buffer>>(add, held)) == held));
    CHECK((must(held.data.read()) == ints{2, 3}));
    const auto a = whole_matrix(431, 401);
    const auto b = whole_matrix(401, 397);
    using factor = tensor<float>;
    CHECK((must(user.ask<factor>(must(user.mgr.spawn_matmul<factor>(where)),
                                 factor{a.data, {1, 431, 401}}, factor{b.data, {401, 397}})) ==
           factor{plain_product(a, b), {1, 431, 397}}));
  }
}

TEST_CASE("a published actor takes and gives tensors") {
  client host;
  client user;
  using resident = tensor<int_buffer>;
  const auto keep =
      must(host.mgr.spawn(transform{expr::_1 * 2, in<int_tensor>{}, out<resident>{}}));
  const auto fetch =
      must(host.mgr.spawn(transform{expr::_1 + 1, in<resident>{}, out<int_tensor>{}}));
  using faulty = actor_of<int_tensor(std::int32_t)>;
  const auto wrong = caf::actor_cast<faulty>(host.system.spawn(
      [](int) -> caf::behavior { return {[](std::int32_t) {
                                   return int_tensor{{1}, {2}};
                                 }}; }, 0));
  const auto offered = must(publish(host.mgr, keep));
  must(offered.publish(fetch, "fetch"));
  must(offered.publish(wrong, "wrong"));
  const auto keeper = must(connect<actor_of<resident(int_tensor)>>(user.mgr, offered.address()));
  const auto fetcher =
      must(connect<actor_of<int_tensor(resident)>>(user.mgr, offered.address(), "fetch"));
  fails(user.ask<resident>(keeper, int_tensor{{1}, std::vector<std::size_t>(300, 1)}),
        errc::invalid_argument, {"300 axes"});
  fails(user.ask<int_tensor>(must(connect<faulty>(user.mgr, offered.address(), "wrong")), 1),
        errc::invalid_argument, {"answer", "needs 2"});
  for (const auto& given :
       {int_tensor{{5}, {}}, int_tensor{{}, {3, 0}}, int_tensor{{1, 2}, {1, 1, 1, 1, 1, 1, 2, 1}}})
    CHECK((must(user.ask<int_tensor>(fetcher, must(user.ask<resident>(keeper, given)))) ==
           int_tensor{affine(given.data, 2, 1), given.shape}));
  fails(connect<actor_of<int_buffer(int_tensor)>>(user.mgr, offered.address()),
        errc::signature_mismatch, {"resident int tensor"});
  caf::anon_send_exit(wrong, caf::exit_reason::user_shutdown);
}

TEST_CASE("the wire checks tensors, and version 1 has none") {
  namespace wire = detail::wire;
  const auto passes = [](int_tensor given, const detail::value_form& form) {
    return detail::attempt([&] {
      const auto sent = wire::encode(wire::on_host(detail::to_operand(std::move(given))));
      wire::check_value(wire::decode<wire::value>(sent), form);
    });
  };
  const auto form = detail::form_of<int_tensor>();
  must(passes({{1, 2}, {2, 1}}, form));
  fails(passes({{1, 2}, {3}}, form), errc::invalid_argument, {"needs 3"});
  fails(passes({{}, {std::size_t{1} << 63, 2}}, form), errc::invalid_argument, {"too large"});
  fails(passes({{1}, std::vector<std::size_t>(9, 1)}, form), errc::invalid_argument, {"axes"});
  fails(passes({{1}, {1}}, detail::form_of<ints>()), errc::invalid_argument, {"malformed"});
  const wire::published_order order{"", {{form}}};
  fails(detail::attempt([&] { wire::encode_spawn(order, 1); }), errc::unsupported,
        {"1.0", "'tensor'"});
  fails(detail::attempt([&] { wire::decode_spawn(wire::encode(wire::spawn_order{order}), 1); }),
        errc::invalid_argument, {"malformed"});
}

TEST_CASE("a script's roles travel with their numbers, and without their buffers") {
  namespace wire = detail::wire;
  using detail::form_of;
  using detail::role_kind;
  const auto travel = [](const detail::script_role& given) {
    return detail::attempt([&] { return wire::decode<detail::script_role>(wire::encode(given)); });
  };
  auto single =
      must(travel({role_kind::fixed, form_of<double>(), "k", 0, detail::to_operand(0.1)}));
  CHECK(detail::carrier<double>::unpack(std::move(single.value)) == 0.1);
  const auto weights = must(travel({role_kind::fixed, form_of<tensor<int_buffer>>(), "w", 2,
                                    detail::to_operand(must(mgr().make_buffer<int>(1)))}));
  CHECK((weights.name == "w" && weights.axes == 2 && !weights.value.resident.root));
  for (const auto& bad : {detail::script_role{role_kind::local, form_of<int_tensor>(), {}},
                          detail::script_role{role_kind::in, form_of<int_tensor>(), {}, 9},
                          detail::script_role{role_kind::in, form_of<host_image>(), {}},
                          detail::script_role{role_kind::in, {}, {}},
                          detail::script_role{role_kind::fixed, form_of<int_tensor>(), {}}})
    fails(travel(bad), errc::invalid_argument, {"malformed"});
}

} // namespace

} // namespace test
