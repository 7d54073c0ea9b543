#include "manual.hpp"

#include <compute/flow.hpp>

namespace manual {

namespace {

using chunk = std::vector<float>;

#ifdef COMPUTE_HAS_FLOWS
void flow(caf::event_based_actor* self, const actor_of<chunk(chunk)>& twice) {
  const auto write = [](const chunk& result) { fmt::print("flow {}\n", result); };
  self->make_observable().just(chunk{1, 2}).compose(flow_through(self, twice)).for_each(write);
}
#endif

} // namespace

void streams(const manager& mgr, caf::scoped_actor& self) {
  auto& system = self->system();
  const auto twice = *mgr.spawn(code, "scale", in_out<float>{}, fixed{2.0F});
  const std::stop_source stop;

  const auto read = [left = 2]() mutable -> std::optional<chunk> {
    return left-- > 0 ? std::optional{chunk{1, 2}} : std::nullopt;
  };
  const auto write = [](const chunk& result) { fmt::print("chunk {}\n", result); };
  pending<void> done =
      stream_through(system, twice, read, write, {.chunks = 8, .stop = stop.get_token()});
  done.get();

  const auto add_first = [](float sum, const chunk& result) { return sum + result[0]; };
  pending<float> total = stream_reduce(system, twice, read, 0.0F, add_first);
  fmt::print("total {}\n", *total.get());
#ifdef COMPUTE_HAS_FLOWS
  self->wait_for(system.spawn(flow, twice));
#endif
}

} // namespace manual
