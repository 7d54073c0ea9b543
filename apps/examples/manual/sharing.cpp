#include "manual.hpp"

#include <compute/scheduling.hpp>

namespace manual {

using namespace std::chrono_literals;
using floats = std::vector<float>;

void sharing(const manager& mgr) {
  const matrix<buffer<float>> weights{*mgr.make_buffer(floats{1, 2, 3, 4}), 2, 2};
  auto model = *mgr.spawn_matvec<buffer<float>, float, float>(
      batching{.most = 64, .wait = 50us}, priority::high, warm_up{weights, floats(2)});
  fmt::print("model {}\n", *ask(model, weights, floats{1, 1}).get());

  auto scale = *mgr.spawn(code, "scale", in_out<float>{}, scalar<float>{}, ticket{}, independent{});
  const ticket mine;
  mine.set_priority(priority::low);
  mine.finish_by(std::chrono::steady_clock::now() + 1min);
  fmt::print("shared {}\n", *ask(scale, floats{1, 2}, 3.0F, mine).get());

  const actor_statistics seen = *statistics_for(mgr, model);
  fmt::print("{} requests in {} batches\n", seen.requests, seen.batches);
}

} // namespace manual
