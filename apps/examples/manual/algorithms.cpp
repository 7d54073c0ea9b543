#include "manual.hpp"

namespace manual {

void algorithms(const manager& mgr, caf::scoped_actor& self) {
  auto multiply = *mgr.spawn_matmul<float, buffer<float>>(); // the product stays on the device
  auto largest = *mgr.spawn_reduce<buffer<float>>(reduce_op::max);
  auto both = *mgr.spawn(chain(multiply, largest));
  const matrix<float> a{.data = {1, 2, 3, 4}, .rows = 2, .columns = 2};
  self->request(both, caf::infinite, a, a)
      .receive([](float x) { fmt::print("largest {}\n", x); }, // 22
               [](const caf::error& error) { fmt::print("{}\n", compute::to_string(error)); });

  const operation product{"a * b", "1"};      // with its identity
  const operation last_set{"b != 0 ? b : a"}; // without: an empty input is an error
  const operation longest{
      "longer(a, b)", "(float2)0",
      "float2 longer(float2 p, float2 q) { return dot(q, q) > dot(p, p) ? q : p; }"};
  fmt::print("own {} {} {}\n", ask<int>(self, *mgr.spawn_reduce<int>(product), std::vector{2, 3}),
             ask<int>(self, *mgr.spawn_reduce<int>(last_set), std::vector{2, 3, 0}),
             ask<float2>(self, *mgr.spawn_reduce<float2>(longest),
                         std::vector<float2>{{3, 4}, {1, 1}})[1]);
}

} // namespace manual
