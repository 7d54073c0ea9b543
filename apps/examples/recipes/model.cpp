#include "recipes.hpp"

void serve_a_model(caf::actor_system&, const manager& mgr) {
  const auto w = must(make_tensor(mgr, rows{{1, 0, 0, 1, 1, 1}, {3, 2}}));
  const auto b = must(mgr.make_buffer(floats{0, 1}));
  auto model = mgr.spawn(array_script{"softmax(x @ w + b, axis=1)", input<rows>{"x"},
                                      constant{"w", w}, constant{"b", b}, output<rows>{}},
                         batching{});

  std::vector<std::future<rows>> clients(3);
  for (float first = 0; auto& client : clients)
    client = std::async(std::launch::async, [&model, x = rows{{first++, 0, 1}, {1, 3}}] {
      return must(ask(model, x).get());
    });
  for (auto& client : clients)
    fmt::print("{:.3f}\n", fmt::join(client.get().data, " "));
}
