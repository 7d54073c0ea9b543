#include "recipes.hpp"

void stay_responsive(caf::actor_system&, const manager& mgr) {
  using namespace std::chrono_literals;
  auto bulk = mgr.spawn_matmul<float>(priority::low);
  auto quick = mgr.spawn(transform{2 * expr::_1, in<float>{}, out<float>{}}, warm_up{floats(2)});
  const matrix<float> ones{floats(1'000'000, 1), 1000, 1000};
  auto product = ask(bulk, ones, ones);

  const ask_options urgent{.deadline = std::chrono::steady_clock::now() + 10s,
                           .priority = priority::high};
  fmt::print("quick {}\n", must(ask(quick, urgent, floats{1, 2}).get()));
  fmt::print("bulk {}\n", must(product.get()).data[0]);
}
