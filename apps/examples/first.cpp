// Squares a matrix with a kernel actor.
// NOLINTBEGIN(bugprone-exception-escape)

#include <caf/all.hpp>
#include <compute/all.hpp>
#include <compute/ask.hpp>
#include <compute/std_vectors.hpp>
#include <iostream>

constexpr auto source = R"(kernel void square(global const int* m, global int* out) {
  size_t n = get_global_size(0), x = get_global_id(0), y = get_global_id(1);
  for (size_t k = 0; k < n; ++k)
    out[y * n + x] += m[y * n + k] * m[k * n + x];
})";

int main() {
  caf::actor_system_config config;
  compute::setup(config);
  caf::actor_system system{config};
  compute::manager manager{system};
  auto square = manager.spawn(source, "square", compute::nd_range{.global = {4, 4}},
                              compute::in<int>{16}, compute::out<int>{}.zeroed());
  const std::vector matrix{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const auto result = compute::ask(square, std::span{matrix}).get();
  if (!result)
    std::cerr << compute::to_string(result.error()) << '\n';
  for (std::size_t i = 0; result && i < 16; ++i)
    std::cout << (*result)[i] << (i % 4 == 3 ? '\n' : ' ');
  return result ? 0 : 1;
}
// NOLINTEND(bugprone-exception-escape)
