#include "recipes.hpp"

void run_a_kernel(caf::actor_system&, const manager& mgr) {
  constexpr auto code = R"(
    kernel void clip(global const float* x, float limit, global float* y) {
      y[get_global_id(0)] = clamp(x[get_global_id(0)], -limit, limit);
    }
  )";
  auto clip = mgr.spawn(code, "clip", in<float>{}, scalar<float>{}, out<float>{}, independent{});
  const std::array<float, 4> x{-3, -1, 0.5, 7};
  std::array<float, 4> y{};
  must(ask_into(std::span{y}, clip, std::span{x}, 2).get());
  fmt::print("{}\n", y);
}
