#pragma once

#include "support/busy_device.hpp"

#include "compute/scheduling.hpp"

#include <random>

namespace test {

using namespace std::chrono_literals;
using floats = std::vector<float>;
using ints = std::vector<int>;

/// Returns once an actor has taken all that the shared sender has sent it.
template <class Handle>
void await_admission(const Handle& actor) {
  using other = actor_of<int(std::string)>;
  fails(ask<int>(caf::actor_cast<other>(actor), std::string{}), errc::unexpected_message);
}

/// Has `send(i)` make `count` requests that all wait together, and returns their answers.
template <class Handle, class Send>
auto ask_together(const Handle& actor, std::size_t count, const Send& send) {
  std::vector<decltype(send(count))> open;
  {
    const busy_device busy{mgr()};
    for (std::size_t i = 0; i < count; ++i)
      open.push_back(send(i));
    await_admission(actor);
  }
  std::vector<decltype(open.front().get())> answers;
  answers.reserve(count);
  for (auto& next : open)
    answers.push_back(next.get());
  return answers;
}

template <class Handle>
actor_statistics seen_of(const Handle& actor) {
  return must(statistics_for(mgr(), actor));
}

inline floats random_floats(std::size_t count, std::size_t seed) {
  std::mt19937 random{static_cast<unsigned>(seed)};
  floats values(count);
  for (auto& x : values)
    x = std::uniform_real_distribution<float>{-1, 1}(random) * (random() % 16 == 0 ? 1e7F : 4.0F);
  return values;
}

inline constexpr auto shared_kernels = R"(
  kernel void weigh(global const int* pairs, global int* sums, global const int* table, int factor,
                    uint count) {
    const size_t i = get_global_id(0);
    if (i < count && pairs[2 * i] % 5 != 0)
      sums[i] = factor * pairs[2 * i] + table[pairs[2 * i + 1] % 4];
  }
  kernel void add(global const int* x, global const int* y, global int* sum) {
    sum[get_global_id(0)] = x[get_global_id(0)] + y[get_global_id(0)];
  }
  kernel void stir(global uint* values, uint turns) {
    uint x = values[get_global_id(0)];
    for (uint i = 0; i < turns; ++i)
      x = (x ^ (x >> 15)) * 2654435761u + i;
    values[get_global_id(0)] = x;
  }
  kernel void stamp(global int* names, int name) { names[++names[0]] = name; }
  kernel void number(global int* values) { values[get_global_id(0)] += get_global_id(0); }
  kernel void guarded(global int* values, int count) {
    if (get_global_id(0) < count)
      values[get_global_id(0)] += 1;
  }
  kernel void shift(global const int* in, global int* out, int count) {
    const size_t i = get_global_id(0);
    if (i < count)
      out[i] = i + 1 < count ? in[i + 1] : -1;
  }
)";

} // namespace test
