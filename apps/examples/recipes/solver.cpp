#include "recipes.hpp"

void solve(caf::actor_system&, const manager& mgr) {
  constexpr auto conjugate_gradients = R"(
    x = 0; r = b; p = r; rr = sum(r * r); long turns = 0;
    while (rr > goal) {
      q = A @ p; a = rr / sum(p * q); x += a * p; r -= a * q;
      s = sum(r * r); p = r + s / rr * p; rr = s; ++turns;
    }
    x
  )";
  const auto a = must(make_tensor(mgr, rows{{4, -1, 0, -1, 4, -1, 0, -1, 4}, {3, 3}}));
  auto solver = mgr.spawn(array_script{conjugate_gradients, constant{"A", a}, input<float>{"b"},
                                       parameter<float>{"goal"}, output<float>{},
                                       scalar_output<std::int64_t>{"turns"}});
  const auto [x, turns] = must(ask(solver, floats{2, 4, 10}, 1e-8).get());
  fmt::print("{:.3f} after {} turns\n", fmt::join(x, " "), turns);
}
