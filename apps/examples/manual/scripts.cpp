#include "manual.hpp"

#include <compute/arrays.hpp>
#include <compute/scheduling.hpp>

namespace manual {

void scripts(const manager& mgr) {
  using rows = tensor<float>;
  const auto w = *make_tensor(mgr, rows{{1, 0, 0, 1, 1, 1}, {3, 2}});
  const auto b = *mgr.make_buffer(std::vector<float>{0, 1});
  actor_of<rows(rows)> layer =
      *mgr.spawn(array_script{"softmax(x @ w + b, axis=1)", input<rows>{"x"}, constant{"w", w},
                              constant{"b", b}, output<rows>{}},
                 batching{});
  const auto p = *ask(layer, rows{{2, 1, 3}, {1, 3}}).get();
  fmt::print("softmax {} {}\n", p.shape, p.data);

  const std::string plan = *explain(mgr, layer, rows{{2, 1, 3}, {1, 3}});
  fmt::print("{}", plan.substr(plan.rfind("the rows")));

  const std::vector offsets{0, 1, 3};
  const std::vector columns{2, 0, 1};
  const std::vector<float> values{1, 2, 3};
  const csr_matrix<float> a = *make_csr(2, 3, offsets, columns, values);
  const csr_matrix<buffer<float>> resident = *make_csr(mgr, a);
  auto apply = *mgr.spawn(
      array_script{"A @ x", constant{"A", resident}, input<float>{"x"}, output<float>{}});
  fmt::print("sparse {}\n", *ask(apply, std::vector<float>{1, 10, 100}).get());

  auto best = *mgr.spawn_top_k<float>();
  const auto [top, at] = *ask(best, std::vector<float>{4, 9, 1, 7}, 2).get();
  fmt::print("best {} at {}\n", top, at);

  using namespace compute::expr;
  const variable x{"x"};
  const auto scores = (x - mean(x, axis = 0)) / expr::std(x, axis = 0);
  const array_outcome done = *evaluate_arrays(scores, {{{"x", rows{{1, 5, 3, 9}, {2, 2}}}}});
  fmt::print("scores {}\n", std::get<rows>(done.result.value()).data);
}

} // namespace manual
