#include "trial.hpp"

#include <thread>

namespace test {

namespace {

configure with_cluster(const std::string& trace) {
  return [trace](caf::actor_system_config& config) {
    setup_cluster(config);
    config.set("compute.trace", trace);
    // Idle blocks would look like memory that a request has kept.
    config.set("compute.pool-size", 0);
  };
}

using number = std::int32_t;

auto spawn_sum(const manager& owner, target where, const limits& bounds) {
  const auto as_long = [](const ints& x) { return x.size(); };
  return must(owner.spawn(cluster_kernels, "sum", in<number>{}, in<number>{as_long}, out<number>{},
                          ticket{}, where, bounds));
}

auto addition() {
  return transform{expr::_1 + expr::_2, in<number>{}, in<number>{}, out<number>{}, ticket{}};
}

template <class Stage>
caf::actor spawn_pipeline(const manager& owner, Stage unchanged, const limits& bounds) {
  pipeline_builder<ints, ints, ticket> builder;
  const auto [x, y] = builder.inputs();
  const auto sum = builder.add("unchanged", std::move(unchanged),
                               builder.add("sum", must(owner.spawn(addition())), x, y));
  return caf::actor_cast<caf::actor>(must(owner.spawn(builder.finish(sum), bounds)));
}

caf::actor spawn_kind(const manager& owner, kind wanted, target where, const limits& bounds) {
  const auto untyped = [](const auto& handle) { return caf::actor_cast<caf::actor>(handle); };

  switch (wanted) {
  case kind::kernel:
  case kind::group:
  case kind::node:
    return untyped(spawn_sum(owner, where, bounds));
  case kind::built_in:
    return untyped(
        must(owner.spawn_matvec<number>(matmul_options{.transpose_a = true}, ticket{}, bounds)));
  case kind::transform:
    return untyped(must(owner.spawn(addition(), bounds)));
  case kind::fused:
    return spawn_pipeline(
        owner, must(owner.spawn(cluster_kernels, "add", in_out<number>{}, fixed{0})), bounds);
  case kind::with_function:
    return spawn_pipeline(
        owner, [](ints sum) { return sum; }, bounds);
  case kind::replay: {
    recording<ints, ints, ticket> steps;
    const auto [x, y] = steps.inputs();
    const auto callee = must(owner.spawn(addition()));
    must(steps.call(callee, x, y, x));
    return untyped(must(owner.spawn(steps.finish(x), bounds)));
  }
  }
  return {};
}

} // namespace

world::world(const std::string& trace)
    : serving{with_cluster(trace)}, server{detail::access::state(serving.mgr),
                                           detail::catalog::scope::source,
                                           {}},
      near{with_cluster(trace)}, owner{std::in_place, near.system,
                                       std::to_string(current_device().index)} {
  server.listen();
}

busy_devices::busy_devices(const world& on)
    : first_{on.owner.value(), two_devices(on.owner.value()).first},
      second_{on.owner.value(), two_devices(on.owner.value()).second}, served_{on.serving.mgr} {}

void expect(bool holds, const std::string& what) {
  if (!holds)
    throw broken_promise{what};
}

trial::trial(world& where, kind tested) : on{where}, is{tested}, self{where.near.system} {
  if (const auto [first, second] = two_devices(owner()); is == kind::group)
    place = must(owner().make_group({first, second}));
  else if (is == kind::node)
    place = must(connect(owner(), on.server.address()));
  spawn();
  // The driver compiles a kernel at its first launch.
  send(3, 1);
  expect_result(3, 1);
}

trial::~trial() {
  caf::anon_send_exit(actor, caf::exit_reason::user_shutdown);
  self->wait_for(actor);
}

void trial::spawn(const limits& bounds) {
  actor = spawn_kind(owner(), is, place, bounds);
}

void trial::post(ints x, ints y, const ticket& control, bool anonymously) {
  const auto deliver = [&](auto... values) {
    if (anonymously)
      detail::send_anonymously(actor, std::move(values)...);
    else
      detail::send(self, actor, std::move(values)...);
  };
  if (is != kind::built_in) {
    deliver(std::move(x), std::move(y), control);
    return;
  }
  const auto size = x.size();
  x.insert(x.end(), y.begin(), y.end());
  deliver(matrix<number>{std::move(x), 2, size}, ints{1, 1}, control);
}

void trial::send(std::size_t size, std::int32_t first, const ticket& control) {
  post(iota<number>(size), ints(size, first), control, false);
}

void trial::send_bad(bool anonymously) {
  post(ints(2), ints(1), {}, anonymously);
}

void trial::send_nonsense() {
  detail::send(self, actor, std::string{"nonsense"});
}

caf::expected<ints> trial::next() {
  std::optional<caf::expected<ints>> answer;
  self->receive([&](ints& result) { answer.emplace(std::move(result)); },
                [&](caf::error& error) { answer.emplace(std::move(error)); },
                caf::after(patience) >> [] {});
  if (!answer)
    throw broken_promise{"no answer came"};
  return std::move(*answer);
}

void trial::expect_result(std::size_t size, std::int32_t first) {
  const auto answer = next();
  expect(answer && *answer == iota(size, first),
         answer ? "another result came" : compute::to_string(answer.error()));
}

void trial::expect_error(errc code) {
  const auto answer = next();
  expect(!answer && code_of(answer.error()) == code,
         answer ? "a result came" : compute::to_string(answer.error()));
}

void trial::expect_soon(const std::function<bool()>& holds, const std::string& otherwise) const {
  for (const auto limit = std::chrono::steady_clock::now() + patience; !holds();) {
    expect(std::chrono::steady_clock::now() < limit, otherwise);
    std::this_thread::sleep_for(std::chrono::milliseconds{1});
  }
}

void trial::expect_nothing() {
  send_nonsense();
  expect_error(errc::unexpected_message);
}

} // namespace test
