#pragma once

#include "support/fixture.hpp"

/// Kernels that the tests of chains, replays and streams share.
namespace test {

using ints = std::vector<int>;

inline constexpr auto stage_kernels = R"(
  #define I get_global_id(0)
  #define KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
  KERNEL add(global const int* in, global int* out, int x) { out[I] = in[I] + x; }
  KERNEL scale(global int* data, int x) { data[I] *= x; }
  KERNEL subtract(global const int* x, global const int* y, global int* out) { out[I] = x[I] - y[I]; }
  KERNEL keep_below(global const int* in, global int* out, global uint* count, int x) {
    if (in[I] < x)
      out[in[I]] = in[I], atomic_inc(count);
  }
  KERNEL put(global int* to, global const int* offset, int x) { to[*offset + I] = x; }
  KERNEL count_to(global int* counter, global int* stop, int x) {
    if (++*counter >= x)
      *stop = 1;
  }
  kernel void flip(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
    int2 at = (int2)(I, get_global_id(1));
    write_imagef(out, at, 1 - read_imagef(in, how, at));
  }
)";

template <class In = int, class Out = In>
auto adder(int x, const manager& from = mgr()) {
  return must(from.spawn(stage_kernels, "add", in<In>{}, out<Out>{}, fixed{x}));
}

template <class X = int>
auto scaler(int x) {
  return must(mgr().spawn(stage_kernels, "scale", in_out<X>{}, fixed{x}));
}

/// Returns `function` of 0 to `count` - 1.
template <class Function>
ints tabulate(std::size_t count, Function function) {
  auto values = iota<int>(count);
  std::transform(values.begin(), values.end(), values.begin(), function);
  return values;
}

} // namespace test
