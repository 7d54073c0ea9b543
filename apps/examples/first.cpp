// Squares a matrix with a kernel actor.

#include <compute/all.hpp>
#include <compute/std_vectors.hpp>

#include <caf/all.hpp>

#include <iostream>
#include <numeric>

constexpr auto source = R"(
  kernel void matrix_square(global const int* m, global int* out) {
    size_t n = get_global_size(0), x = get_global_id(0), y = get_global_id(1);
    int sum = 0;
    for (size_t k = 0; k < n; ++k)
      sum += m[y * n + k] * m[k * n + x];
    out[y * n + x] = sum;
  }
)";

int main() try {
  caf::actor_system_config config;
  compute::setup(config);
  caf::actor_system system{config};
  compute::manager manager{system};

  auto square = manager.spawn(source, "matrix_square", compute::nd_range{.global = {4, 4}},
                              compute::in<int>{16}, compute::out<int>{});
  if (!square)
    throw std::runtime_error{compute::to_string(square.error())};

  std::vector<int> matrix(16);
  std::iota(matrix.begin(), matrix.end(), 0);
  caf::scoped_actor self{system};
  self->request(*square, caf::infinite, matrix)
      .receive(
          [](const std::vector<int>& result) {
            for (std::size_t i = 0; i < result.size(); ++i)
              std::cout << result[i] << (i % 4 == 3 ? '\n' : ' ');
          },
          [](const caf::error& error) { throw std::runtime_error{compute::to_string(error)}; });
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
