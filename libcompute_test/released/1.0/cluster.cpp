// Groups, nodes and published actors. Its arguments are the address of a `compute serve` that has
// the sample kernels, and for TLS a certificate, its key and their authority.

#include "support.hpp"

#include <compute/cluster.hpp>

namespace released {
namespace {

void nodes(world& on, const std::string& address) {
  const node far = must(connect(on.mgr, address));
  EXPECT(!far.allows_source && far.devices.at(far.default_device).node == address);
  EXPECT(must(on.mgr.build(source::registered(), {}, far)).kernels().at(0).name == "scale");
  const auto scale = on.mgr.spawn(source::registered(), "scale", in<buffer<int>>{}, out<int>{},
                                  scalar<int>{}, fixed{1}, far);
  const auto there = must(on.mgr.make_buffer(ints{1, 2}, far));
  EXPECT(on.ask<ints>(scale, there, 2) == ints{3, 6});
  EXPECT(fails(on.ask_and<ints>([] {}, *scale, there, 3), errc::not_permitted));
  EXPECT(fails(on.mgr.build("kernel void own() {}", {}, far), errc::not_permitted));

  const target here = must(on.mgr.make_group(on.mgr.devices()));
  const target all = must(on.mgr.make_group({here, must(connect(on.mgr.async(), address))}));
  EXPECT(on.ask<int>(on.mgr.spawn_reduce<int>(reduce_op::sum, all), ints{1, 2}) == 3);
}

void published(world& on) {
  const auto sum = must(on.mgr.spawn_reduce<int>(reduce_op::sum));
  const server port = must(publish(on.mgr, sum,
                                   server_options{.bind = "127.0.0.1",
                                                  .port = 0,
                                                  .per_client = {.requests = 8},
                                                  .max_clients = 4,
                                                  .client_timeout = std::chrono::minutes{5},
                                                  .drain_time = std::chrono::seconds{1}}));
  must(port.publish(must(on.mgr.spawn_reduce<int>(reduce_op::max)), "max"));
  using reducer = actor_of<int(ints)>;
  EXPECT(on.ask<int>(connect<reducer>(on.mgr, port.address()), ints{1, 2}) == 3);
  EXPECT(on.ask<int>(connect<reducer>(on.mgr, port.address(), "max"), ints{1, 2}) == 2);
}

} // namespace
} // namespace released

int main(int argc, char** argv) {
  using namespace released;
  caf::actor_system_config config;
  if (argc == 2)
    setup_cluster(config);
  else if (!setup_cluster(config,
                          tls_files{.certificate = argv[2], .key = argv[3], .authority = argv[4]}))
    return 1;
  return run(config, {[&](world& on) { nodes(on, argv[1]); }, published});
}
