#pragma once

#include <cstdint>

namespace compute {

/// What a manager has done since it started, over all its devices.
struct statistics {
  /// The requests that its actors have answered, and how many of them with an error.
  std::uint64_t requests = 0;
  std::uint64_t errors = 0;
  /// The time from admission to answer, summed over those requests.
  std::uint64_t latency_ns = 0;
  /// Programs compiled from source.
  std::uint64_t builds = 0;
  /// Programs taken from the cache in memory, and from the one on disk.
  std::uint64_t memory_cache_hits = 0;
  std::uint64_t disk_cache_hits = 0;
  /// Kernels handed to the driver.
  std::uint64_t launches = 0;
  /// Bytes copied from host values for the device, and back. Memory used in place is not counted.
  std::uint64_t bytes_uploaded = 0;
  std::uint64_t bytes_downloaded = 0;
  /// Blocks that the pools did not have at hand.
  std::uint64_t device_allocations = 0;
  std::uint64_t host_allocations = 0;
  /// What the pools hold now.
  std::uint64_t device_bytes_in_use = 0;
  std::uint64_t device_bytes_idle = 0;
  std::uint64_t host_bytes_in_use = 0;
  std::uint64_t host_bytes_idle = 0;
  /// Failed requests that had no sender to tell.
  std::uint64_t anonymous_failures = 0;
};

} // namespace compute
