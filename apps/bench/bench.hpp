#pragma once

#include "report.hpp"

#include "compute/actors/manager.hpp"

#include <caf/actor_system.hpp>

#include <chrono>

namespace compute::bench {

/// Does the work `count` times, and returns the seconds that all of them took.
using timer = std::function<double(std::size_t count)>;

/// Returns a timer for work that has ended when `work` returns.
template <class Work>
timer timed(Work work) {
  return [work = std::move(work)](std::size_t count) mutable {
    const auto start = std::chrono::steady_clock::now();
    for (std::size_t i = 0; i < count; ++i)
      work();
    return std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count();
  };
}

/// What ours is compared with.
struct baseline {
  std::string name;
  timer time;
  /// The most that our time may be over this one's. Zero if there is no target.
  double target = 0;
};

/// The benchmark on one device.
struct run {
  /// Tells whether the filter wants this row. Ask before preparing it.
  bool wants(const std::string& name) const;

  bool on_gpu() const noexcept { return info.type == device_type::gpu; }

  /// Warms all up, times them in turns, and adds a row of medians for each baseline. `check` then
  /// throws unless the last results are right, and may add notes to all these rows.
  void compare(const std::string& name, const timer& ours, const std::vector<baseline>& baselines,
               const std::function<void(notes&)>& check);

  caf::actor_system& system;
  /// Its default device is `info`.
  manager& mgr;
  device info;
  std::string filter;
  /// Whether to add the rows that show rate against size, and latency against load.
  bool sweep;
  report& results;
};

/// Returns a timer that starts warm, and leaves the cores idle.
timer undisturbed(const run& on, timer time);

/// Some rows of the benchmark. Define a constant of this type to add them.
struct suite {
  /// Suites run by rising `position`.
  suite(int position, void (*function)(run&)) noexcept;

  int place;
  void (*measure)(run&);
  const suite* next;

  static inline const suite* first = nullptr;
};

/// Throws unless a result is right.
void require(bool is_right, const std::string& what);

template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): moved from, unless T is void
T value_of(caf::expected<T> result) {
  require(static_cast<bool>(result), result ? "" : compute::to_string(result.error()));
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

template <class T>
T value_of(pending<T> result) {
  return value_of(std::move(result).get());
}

} // namespace compute::bench
