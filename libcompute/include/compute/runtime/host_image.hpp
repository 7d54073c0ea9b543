#pragma once

#include "compute/runtime/host_array.hpp"

#include <span>

namespace compute {

/// A 2D or 3D image in pooled host memory. `make_host_image` gives one. It is a value that copies
/// on write, like `host_array`.
class host_image {
public:
  const image_shape& shape() const noexcept { return state_.shape; }

  /// Returns the bytes from one row to the next. The slices of a 3D image have no padding between
  /// them. Images in replies have no padding at all.
  std::size_t row_pitch() const noexcept { return state_.row_pitch; }

  /// Returns all rows, with their padding.
  std::span<const std::byte> bytes() const noexcept { return state_.bytes; }

  /// Returns the same for writing.
  std::span<std::byte> bytes() { return state_.bytes; }

  /// Returns one row without its padding, as channels or pixels of type `T`.
  template <element T = std::byte>
  std::span<const T> row(std::size_t y, std::size_t z = 0) const noexcept {
    return {reinterpret_cast<const T*>(bytes().data() + start(y, z)), row_bytes() / sizeof(T)};
  }

  /// Returns the same for writing.
  template <element T = std::byte>
  std::span<T> row(std::size_t y, std::size_t z = 0) {
    return {reinterpret_cast<T*>(bytes().data() + start(y, z)), row_bytes() / sizeof(T)};
  }

private:
  friend detail::access;

  std::size_t row_bytes() const noexcept { return shape().size[0] * shape().format.size(); }

  std::size_t start(std::size_t y, std::size_t z) const noexcept {
    return (z * shape().size[1] + y) * row_pitch();
  }

  struct {
    host_array<std::byte> bytes;
    image_shape shape;
    std::size_t row_pitch = 0;
  } state_;
};

} // namespace compute
