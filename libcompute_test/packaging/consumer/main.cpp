// Prints 5050, by way of a kernel that is embedded in the library.

#include <compute/all.hpp>
#include <compute/std_vectors.hpp>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/scoped_actor.hpp>

#include <iostream>
#include <numeric>

int main() { // NOLINT(bugprone-exception-escape)
  caf::actor_system_config config;
  compute::setup(config);
  caf::actor_system system{config};
  const compute::manager manager{system};
  const auto print_error = [](const caf::error& error) { std::cout << compute::to_string(error); };
  const auto sum = manager.spawn_reduce<int>(compute::reduce_op::sum);
  if (!sum) {
    print_error(sum.error());
    return 1;
  }
  std::vector<int> values(100);
  std::iota(values.begin(), values.end(), 1);
  caf::scoped_actor self{system};
  self->request(*sum, caf::infinite, values)
      .receive([](int total) { std::cout << total; }, print_error);
}
