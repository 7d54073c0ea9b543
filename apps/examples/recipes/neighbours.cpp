#include "recipes.hpp"

void find_neighbours(caf::actor_system&, const manager& mgr) {
  const auto points = must(make_tensor(mgr, rows{{0, 0, 1, 0, 0, 2, 5, 5, 6, 5}, {5, 2}}));
  auto search = mgr.spawn(
      array_script{"arg_top_k(sum(x * x, axis=1) - 2 * (q @ transpose(x)), 2, largest=false)",
                   input<rows>{"q"}, constant{"x", points}, output<tensor<std::int64_t>>{}},
      batching{});
  const auto nearest = must(ask(search, rows{{1, 0, 7, 5}, {2, 2}}).get());
  fmt::print("{} of the shape {}\n", nearest.data, nearest.shape);
}
