#include "engine/load_gauge.hpp"

#include "compute/values/errc.hpp"

#include <fmt/core.h>

namespace compute::detail {

void load_gauge::add(std::size_t bytes) {
  const std::lock_guard lock{mutex_};
  if (requests_ > 0 && (requests_ >= bounds_.requests || bytes_ + bytes > bounds_.bytes))
    throw failure{errc::overloaded,
                  fmt::format("{} requests with {} bytes are waiting, and this one has {}; the "
                              "limits are {} requests and {} bytes",
                              requests_, bytes_, bytes, bounds_.requests, bounds_.bytes)};
  ++requests_;
  bytes_ += bytes;
}

void load_gauge::remove(std::size_t bytes) {
  const std::lock_guard lock{mutex_};
  --requests_;
  bytes_ -= bytes;
}

} // namespace compute::detail
