#pragma once

#include "host.hpp"

#include <algorithm>
#include <chrono>
#include <functional>

namespace compute::cli {

using tune_clock = std::chrono::steady_clock;

inline double seconds_since(tune_clock::time_point start) {
  return std::chrono::duration<double>{tune_clock::now() - start}.count();
}

/// Returns a timer for work that `start` begins and whose result is a buffer. It keeps a few in
/// flight, so that the time is the device's. They can end in any order, so it waits for each.
template <class Start>
std::function<double()> device_timer(Start start) {
  return [start] {
    const auto run = [&](std::size_t count) {
      const auto begin = tune_clock::now();
      std::vector<std::invoke_result_t<Start>> results;
      std::generate_n(std::back_inserter(results), count, start);
      for (const auto& next : results)
        value_of(next.ready());
      return seconds_since(begin) / static_cast<double>(count);
    };
    run(1);
    const auto count = static_cast<std::size_t>(std::clamp(0.01 / run(1), 1.0, 8.0));
    return std::min({run(count), run(count), run(count), run(count)});
  };
}

} // namespace compute::cli
