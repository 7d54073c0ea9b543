#include "terminal/latencies.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace compute::terminal {

namespace {

/// The times in one bucket agree in this many bits after their leading one.
constexpr unsigned kept_bits = 7;

std::size_t bucket_of(std::uint64_t nanoseconds) {
  const auto dropped = static_cast<std::size_t>(std::bit_width(nanoseconds >> (kept_bits + 1)));
  return (dropped << kept_bits) + (nanoseconds >> dropped);
}

double middle_of(std::size_t bucket) {
  const auto dropped = std::max<std::size_t>(bucket >> kept_bits, 1) - 1;
  return std::ldexp(static_cast<double>(bucket - (dropped << kept_bits)) + 0.5,
                    static_cast<int>(dropped));
}

} // namespace

void latencies::add(std::chrono::nanoseconds time) {
  const auto bucket = bucket_of(static_cast<std::uint64_t>(time.count()));
  if (bucket >= buckets_.size())
    buckets_.resize(bucket + 1);
  ++buckets_[bucket];
  ++count_;
}

void latencies::add(const latencies& others) {
  buckets_.resize(std::max(buckets_.size(), others.buckets_.size()));
  for (std::size_t i = 0; i < others.buckets_.size(); ++i)
    buckets_[i] += others.buckets_[i];
  count_ += others.count_;
}

double latencies::quantile_us(double share) const {
  const auto wanted = std::max(std::ceil(share * static_cast<double>(count_)), 1.0);
  std::uint64_t seen = 0;
  for (std::size_t i = 0; i < buckets_.size(); ++i) {
    seen += buckets_[i];
    if (static_cast<double>(seen) >= wanted)
      return middle_of(i) / 1e3;
  }
  return 0;
}

} // namespace compute::terminal
