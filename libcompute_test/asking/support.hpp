#pragma once

#include "support/busy_device.hpp"

#include "compute/ask.hpp"

namespace test {

using floats = std::vector<float>;

inline constexpr auto asked_kernels = R"(
  kernel void scale(global float* x, float factor) { x[get_global_id(0)] *= factor; }
  kernel void copy(global const float* x, global float* y) { y[get_global_id(0)] = x[get_global_id(0)]; }
  kernel void both(global int* x, uchar step, global int* y) {
    y[get_global_id(0)] = 2 * x[get_global_id(0)];
    x[get_global_id(0)] += step;
  }
  kernel void look(global const int* x) {}
  kernel void addresses(global const float* x, global ulong* y) { y[0] = (ulong)x; y[1] = (ulong)y; }
  kernel void turn(global float2* z) { z[get_global_id(0)] = (float2)(-1, 1) * z[get_global_id(0)].yx; }
)";

inline floats times(floats values, float factor) {
  for (auto& value : values)
    value *= factor;
  return values;
}

/// Tells whether a result stays away for a while.
template <class T>
bool stays_away(const std::future<T>& result) {
  return result.wait_for(std::chrono::milliseconds{100}) == std::future_status::timeout;
}

} // namespace test
