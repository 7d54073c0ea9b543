#include "cluster/group/speedometer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace compute::detail {

namespace {

constexpr double memory_of_samples = 0.85;

/// A measurement lasts so many times its own duration, so that repeating it costs little.
constexpr double lifetime_factor = 200;
constexpr double least_lifetime = 30;

} // namespace

std::size_t speedometer::size_of(double work) {
  return std::min(static_cast<std::size_t>(std::ilogb(std::max(work, 1.0))) / 2, sizes - 1);
}

void speedometer::note(double work, double seconds, double now) {
  auto& known = records_[size_of(work)];
  if (!std::exchange(known.warm, true))
    return;
  const auto kept = now < known.expires ? memory_of_samples : 0;
  known.work = known.work * kept + work;
  known.seconds = known.seconds * kept + seconds;
  known.expires = now + std::max(least_lifetime, lifetime_factor * seconds);
}

std::optional<double> speedometer::measured(double work, double now) const {
  const auto& known = records_[size_of(work)];
  return now < known.expires ? std::optional{work * known.seconds / known.work} : std::nullopt;
}

std::optional<double> speedometer::estimate(double work, double now) const {
  const auto own = size_of(work);
  for (std::size_t distance = 0; distance < sizes; ++distance)
    for (const auto size : {own + distance, own - distance})
      if (size < sizes && now < records_[size].expires)
        return work * records_[size].seconds / records_[size].work;
  return std::nullopt;
}

} // namespace compute::detail
