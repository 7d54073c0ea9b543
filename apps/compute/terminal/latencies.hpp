#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

namespace compute::terminal {

/// Counts any number of times in bounded memory, each to within half a percent.
class latencies {
public:
  void add(std::chrono::nanoseconds time);

  void add(const latencies& others);

  std::uint64_t count() const noexcept { return count_; }

  /// Returns the microseconds that this share of the times, from 0 to 1, does not exceed.
  double quantile_us(double share) const;

private:
  std::vector<std::uint64_t> buckets_;
  std::uint64_t count_ = 0;
};

} // namespace compute::terminal
