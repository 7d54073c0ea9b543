#pragma once

#include <algorithm>
#include <array>
#include <limits>

namespace compute::detail {

/// Finds out whether one kind of small job is quicker when its kernels use host memory directly
/// than when its values are copied. That depends on how often a kernel touches each value.
class route_choice {
public:
  /// Tells whether the next run should use host memory.
  bool is_direct() const noexcept {
    // Where the copies are a small part of the time, there is little to gain and much to lose.
    if (counts_[0] < samples || best(false) > longest_tried)
      return false;
    const auto ratio = best(true) / best(false);
    // The first runs of either way create objects in the driver.
    if (counts_[1] < 3 || (counts_[1] < 2 * samples && ratio < 4))
      return true;
    // The slower way is tried again now and then, the more rarely the slower it was.
    const bool retries = (counts_[0] + counts_[1]) % (ratio < 1.5 ? 256
                                                      : ratio < 4 ? 2048
                                                                  : 65536) ==
                         0;
    return (ratio < 1) != retries;
  }

  void note(bool direct, double seconds) noexcept {
    const std::size_t way = direct ? 1 : 0;
    times_[way][counts_[way]++ % samples] = seconds;
  }

private:
  static constexpr std::size_t samples = 4;
  static constexpr double longest_tried = 200e-6;
  static constexpr double none = std::numeric_limits<double>::infinity();

  double best(bool direct) const noexcept {
    const auto& times = times_[direct ? 1 : 0];
    return *std::min_element(times.begin(), times.end());
  }

  std::array<std::array<double, samples>, 2> times_{
      {{none, none, none, none}, {none, none, none, none}}};
  std::array<std::size_t, 2> counts_{};
};

} // namespace compute::detail
