#pragma once

#include <cstdint>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <sys/mman.h>
#include <unistd.h>

/// Returns valid inputs to start from. Each fuzzer defines it, and `--seeds=FOLDER` writes them.
std::vector<std::string> seeds();

inline void require(bool holds) {
  if (!holds)
    std::abort();
}

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Returns the path of a file in memory that holds `bytes` until the next call.
inline std::string as_file(std::string_view bytes) {
  static const int descriptor = ::memfd_create("input", 0);
  require(::ftruncate(descriptor, 0) == 0 &&
          ::pwrite(descriptor, bytes.data(), bytes.size(), 0) >= 0);
  return "/proc/self/fd/" + std::to_string(descriptor);
}
