#pragma once

#include "support/fixture.hpp"

#include "compute/replacement.hpp"

#include <set>
#include <thread>

/// Replaces two buffers over and over, while requests check that they never see a mixture.
namespace test {

/// Gives x + a in its upper digits and x + b in its lower ones.
inline constexpr auto pair_kernel = R"(
  kernel void pair(global const int* x, global const int* a, global const int* b, global int* y) {
    const size_t i = get_global_id(0);
    y[i] = (x[i] + a[i % 64]) * 10000 + x[i] + b[i % 64];
  }
)";

struct buffer_pair {
  buffer_pair(const manager& owner, target first, target second)
      : a{must(owner.make_buffer<int>(64, first))}, b{must(owner.make_buffer<int>(64, second))} {}

  caf::expected<void> set(int value) const {
    replacement next;
    next.add(a, std::vector<int>(64, value)).add(b, std::vector<int>(64, value));
    return next.commit();
  }

  buffer<int> a;
  buffer<int> b;
};

/// Has `send()` post requests for `pair` of zeros, `burst` at a time, and checks all answers.
template <class Send>
void check_under_replacement(const buffer_pair& weights, std::size_t count, std::size_t burst,
                             Send send) {
  std::atomic<int> refused = 0;
  std::set<int> seen;
  std::size_t mixed = 0;
  std::jthread replacer{[&](const std::stop_token& stop) {
    for (int value = 0; !stop.stop_requested(); value = (value + 1) % 10000) {
      refused += weights.set(value) && weights.b.ready().get() ? 0 : 1;
      std::this_thread::sleep_for(std::chrono::microseconds{value % 8 * 20});
    }
  }};
  for (std::size_t sent = 0; sent < count || seen.size() < 3; sent += burst) {
    std::vector<decltype(send())> answers;
    answers.reserve(burst);
    while (answers.size() < burst)
      answers.push_back(send());
    for (auto& next : answers) {
      const auto values = must(next.get());
      const auto value = values.at(0) % 10000;
      seen.insert(value);
      mixed += values == std::vector<int>(values.size(), value * 10001) ? 0U : 1U;
    }
  }
  CHECK(mixed == 0);
  CHECK(refused == 0);
}

} // namespace test
