#pragma once

#include "support/fixture.hpp"

namespace test {

using numbers = std::vector<int>;
using increment_actor = actor_of<numbers(numbers)>;

inline constexpr auto sturdy_kernels = R"(
  #define KERNEL kernel __attribute__((reqd_work_group_size(1, 1, 1))) void
  KERNEL increment(global const int* in, global int* out) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
  }
  KERNEL poke(global int* target, long index) { target[index] = 1; }
  KERNEL copy(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(in, how, at));
  }
)";

template <class In = int, class Out = In, class... More>
auto spawn_increment(const manager& from, const More&... more) {
  return from.spawn(sturdy_kernels, "increment", in<In>{}, out<Out>{}, more...);
}

} // namespace test
