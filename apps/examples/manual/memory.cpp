#include "manual.hpp"

#include <numeric>

namespace manual {

void memory(const manager& mgr, caf::scoped_actor& self) {
  host_array<float> values = *mgr.make_host_array<float>(3);
  std::iota(values.begin(), values.end(), 1.0F);
  buffer<float> data = *mgr.make_buffer(values);
  auto twice = *mgr.spawn(code, "scale", in_out<buffer<float>>{}, fixed{2.0F});
  const buffer<float> same = *ask(twice, data).get();
  fmt::print("resident {}\n", *same.read().get());

  auto scale = *mgr.spawn(code, "scale", in_out<float>{}, scalar<float>{}, ticket{});
  const gate go;
  const ticket mine{go}; // ticket{} has no gate
  self->send(scale, std::vector<float>{1, 2}, 5.0F, mine);
  fmt::print("ticket {}\n", to_string(mine.status())); // queued, until the gate opens
  go.open();
  self->receive([](const std::vector<float>& x) { fmt::print("gated {}\n", x); });
}

} // namespace manual
