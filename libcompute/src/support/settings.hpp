#pragma once

#include "support/counters.hpp"

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>

namespace compute::detail {

/// Host values up to this size share transfers, and need no thread of their own.
constexpr std::size_t small_transfer = std::size_t{256} << 10;

/// The configuration options. docs/configuration.md describes each.
struct settings {
  std::string device;
  std::string cache_dir;
  std::size_t cache_size = std::size_t{256} << 20;
  std::size_t pool_size = std::size_t{4} << 30;
  std::size_t memory_limit = 0;
  std::chrono::nanoseconds poll_time = std::chrono::microseconds{400};
  bool in_place = true;
  std::string replay;
  std::string trace;
  bool check = false;
  std::string strategy = "auto";
};

} // namespace compute::detail
