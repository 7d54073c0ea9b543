#pragma once

#include "compute/values/limits.hpp"

#include <mutex>

namespace compute::detail {

/// Counts waiting requests against their limits.
class load_gauge {
public:
  explicit load_gauge(limits bounds) : bounds_{bounds} {}

  /// Throws if the request does not fit.
  void add(std::size_t bytes);

  void remove(std::size_t bytes);

private:
  limits bounds_;
  std::mutex mutex_;
  std::size_t requests_ = 0;
  std::size_t bytes_ = 0;
};

} // namespace compute::detail
