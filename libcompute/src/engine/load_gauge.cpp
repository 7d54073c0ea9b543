#include "engine/load_gauge.hpp"

#include "compute/values/errc.hpp"

#include <fmt/core.h>

namespace compute::detail {

void load_charge::take(std::shared_ptr<load_gauge> gauge, std::size_t bytes) {
  release();
  auto& load = *gauge;
  const std::lock_guard lock{load.mutex_};
  const auto& bounds = load.bounds_;
  if (load.requests_ > 0 &&
      (load.requests_ >= bounds.requests || load.bytes_ + bytes > bounds.bytes))
    throw failure{errc::overloaded,
                  fmt::format("{} requests with {} bytes are waiting, and this one has {}; the "
                              "limits are {} requests and {} bytes",
                              load.requests_, load.bytes_, bytes, bounds.requests, bounds.bytes)};
  ++load.requests_;
  load.bytes_ += bytes;
  gauge_ = std::move(gauge);
  bytes_ = bytes;
}

void load_charge::release() noexcept {
  if (const auto gauge = std::move(gauge_)) {
    const std::lock_guard lock{gauge->mutex_};
    --gauge->requests_;
    gauge->bytes_ -= bytes_;
  }
}

} // namespace compute::detail
