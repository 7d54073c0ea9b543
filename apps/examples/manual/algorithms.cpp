#include "manual.hpp"

namespace manual {

void algorithms(const manager& mgr) {
  auto multiply = *mgr.spawn_matmul<float, buffer<float>>(); // the product stays on the device
  auto largest = *mgr.spawn_reduce<buffer<float>>(reduce_op::max);
  auto both = *mgr.spawn(chain(multiply, largest));
  const matrix<float> a{.data = {1, 2, 3, 4}, .rows = 2, .columns = 2};
  fmt::print("largest {}\n", *ask(both, a, a).get()); // 22

  const operation product{"a * b", "1"};      // with its identity
  const operation last_set{"b != 0 ? b : a"}; // without: an empty input is an error
  const operation longest{
      "longer(a, b)", "(float2)0",
      "float2 longer(float2 p, float2 q) { return dot(q, q) > dot(p, p) ? q : p; }"};
  fmt::print("own {} {} {}\n", *ask(*mgr.spawn_reduce<int>(product), std::vector{2, 3}).get(),
             *ask(*mgr.spawn_reduce<int>(last_set), std::vector{2, 3, 0}).get(),
             ask(*mgr.spawn_reduce<float2>(longest), std::vector<float2>{{3, 4}, {1, 1}})
                 .get()
                 .value()[1]);
}

} // namespace manual
