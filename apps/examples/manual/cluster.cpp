#include "manual.hpp"

#include <caf/io/all.hpp>

namespace manual {

void cluster(const manager& mgr, const std::string& address) {
  const target all = *mgr.make_group(mgr.devices()); // or {gpu, node, another_group}
  auto negate = *mgr.spawn(code, "negate", in_out<int>{}, all);

  const node far = *connect(mgr, address); // "HOST:PORT"; or connect(mgr.async(), address)
  auto remote = *mgr.spawn(code, "negate", in_out<int>{}, far);
  const target mixed = *mgr.make_group({far.devices[0], *mgr.default_device()});
  auto sum = *mgr.spawn_reduce<int>(reduce_op::sum, mixed);

  const server open = *publish(mgr, negate, {.port = 0}); // 0 picks a free port
  const caf::expected<void> added = open.publish(sum, "sum");

  using numbers = std::vector<int>;
  auto negate_there = *connect<actor_of<numbers(numbers)>>(mgr, open.address());
  auto sum_there = *connect<actor_of<int(numbers)>>(mgr, open.address(), "sum");
  fmt::print("cluster {} {} {}\n", *ask(remote, numbers{1}).get(),
             *ask(negate_there, numbers{2}).get(),
             added ? *ask(sum_there, numbers{1, 2}).get() : 0);
}

void caf_publish(const manager& mgr, caf::actor_system& system) {
  using floats = host_array<float>;
  using doubler = actor_of<floats(floats)>;
  const doubler twice = *mgr.spawn(code, "scale", in_out<floats>{}, fixed{2.0F});
  const std::uint16_t port = *system.middleman().publish(twice, 0, "127.0.0.1");

  // On the other node, which has also called compute::setup:
  const doubler there = *system.middleman().remote_actor<doubler>("127.0.0.1", port);
  const std::array values{1.0F, INFINITY};
  fmt::print("published {}\n", *ask(there, std::span{values}).get());
}

} // namespace manual
