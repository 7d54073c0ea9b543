#include "manual.hpp"

namespace manual {

void cluster(const manager& mgr, caf::scoped_actor& self, const std::string& address) {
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
  fmt::print("cluster {} {} {}\n", ask<numbers>(self, remote, numbers{1}),
             ask<numbers>(self, negate_there, numbers{2}),
             added ? ask<int>(self, sum_there, numbers{1, 2}) : 0);
}

} // namespace manual
