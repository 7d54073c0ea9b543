// Sums squares on all of this machine's devices, and on the nodes that are named as HOST:PORT.
// Start those with `compute serve --allow-source`.

#include <compute/cluster.hpp>
#include <compute/std_vectors.hpp>

#include <caf/all.hpp>

#include <iostream>
#include <numeric>

constexpr auto source = R"(
  kernel void square(global long* x) { x[get_global_id(0)] *= x[get_global_id(0)]; }
)";

template <class T>
T checked(caf::expected<T> result) {
  if (!result)
    throw std::runtime_error{compute::to_string(result.error())};
  return std::move(*result);
}

int main(int argc, char** argv) try {
  caf::actor_system_config config;
  compute::setup_cluster(config);
  caf::actor_system system{config};
  compute::manager manager{system};

  auto devices = manager.devices();
  for (int i = 1; i < argc; ++i) {
    const auto node = checked(compute::connect(manager, argv[i]));
    devices.insert(devices.end(), node.devices.begin(), node.devices.end());
  }
  const auto group = checked(manager.make_group(devices));
  const auto square =
      checked(manager.spawn(source, "square", compute::in_out<std::int64_t>{}, group));

  caf::scoped_actor self{system};
  for (std::int64_t first = 0; first < 100'000; first += 1000) {
    std::vector<std::int64_t> block(1000);
    std::iota(block.begin(), block.end(), first);
    self->send(square, std::move(block));
  }
  std::int64_t sum = 0;
  for (int i = 0; i < 100; ++i)
    self->receive(
        [&](const std::vector<std::int64_t>& x) { sum = std::accumulate(x.begin(), x.end(), sum); },
        [](const caf::error& error) { throw std::runtime_error{compute::to_string(error)}; });
  std::cout << sum << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
