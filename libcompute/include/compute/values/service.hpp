#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

/// How requests share a device. <compute/scheduling.hpp> gives these their public names.
namespace compute::detail {

enum class priority_level : std::uint8_t { low, normal, high };

struct batch_rule {
  /// The most requests in one launch.
  std::size_t most = 256;
  /// How long a request may wait for others, also on an idle device.
  std::chrono::nanoseconds wait{0};
};

} // namespace compute::detail
