#pragma once

#include "compute/values/limits.hpp"

#include <memory>
#include <mutex>

namespace compute::detail {

/// Counts waiting requests against their limits.
class load_gauge {
public:
  explicit load_gauge(limits bounds) : bounds_{bounds} {}

private:
  friend class load_charge;

  limits bounds_;
  std::mutex mutex_;
  std::size_t requests_ = 0;
  std::size_t bytes_ = 0;
};

/// What one request counts against a gauge, until it is released or goes.
class load_charge {
public:
  load_charge() = default;

  load_charge(const load_charge&) = delete;
  load_charge& operator=(const load_charge&) = delete;

  ~load_charge() { release(); }

  /// Replaces what it counts. Throws if the request does not fit.
  void take(std::shared_ptr<load_gauge> gauge, std::size_t bytes);

  void release() noexcept;

private:
  std::shared_ptr<load_gauge> gauge_;
  std::size_t bytes_ = 0;
};

} // namespace compute::detail
