#pragma once

#include "files/pictures/picture.hpp"

#include <array>
#include <csetjmp>
#include <cstddef>
#include <cstdio>
#include <span>
#include <stdexcept>
#include <string>

namespace compute::files {

picture decode_png(std::span<const std::byte> bytes);

void encode_png(const picture& image, std::FILE* file);

picture decode_jpeg(std::span<const std::byte> bytes);

void encode_jpeg(const picture& image, std::FILE* file);

/// Refuses a header that claims too many pixels, or whose pixels need a larger file.
void check_claim(std::size_t width, std::size_t height, std::size_t least_size,
                 std::size_t file_size);

/// Turns the errors of a C library into exceptions, which must not pass through its frames.
class error_trap {
public:
  /// Calls `f`, which must have no object with a destructor alive while it calls the library.
  template <class F>
  void run(const char* context, const F& f) {
    if (setjmp(landing_) != 0)
      throw std::runtime_error{std::string{context} + ": " + message_.data()};
    f();
  }

  /// Leaves the library from one of its callbacks and makes `run` throw.
  [[noreturn]] void spring(const char* message) noexcept {
    std::snprintf(message_.data(), message_.size(), "%s", message);
    std::longjmp(landing_, 1);
  }

private:
  std::jmp_buf landing_{};
  std::array<char, 256> message_{};
};

} // namespace compute::files
