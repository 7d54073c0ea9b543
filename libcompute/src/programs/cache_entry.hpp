#pragma once

#include "compute/values/kernel_info.hpp"

#include <optional>
#include <string_view>

namespace compute::detail {

/// A program as the disk cache stores it. docs/formats.md has the layout.
struct cache_entry {
  std::string key;
  std::string device;
  std::string origin;
  std::string log;
  /// OpenCL promises to describe parameters only after a build from source.
  std::vector<kernel_info> kernels;
  /// If it is empty, the driver builds the source again from a cache of its own.
  std::vector<unsigned char> binary;
};

std::string encode(const cache_entry& entry);

/// Returns nothing for bytes that are damaged or of another version.
std::optional<cache_entry> decode(std::string_view bytes);

/// Returns the 128-bit XXH3 hash of `bytes` as 32 hexadecimal digits.
std::string digest(std::string_view bytes);

} // namespace compute::detail
