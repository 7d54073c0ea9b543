#pragma once

#include "compute/values/nd_range.hpp"

#include <cstddef>
#include <cstdint>
#include <string>

namespace compute {

/// The channels of a pixel, in memory order. A kernel finds a gray value in `.x`.
enum class channel_order : std::uint8_t { gray, rgb, rgba, bgra, rg };

/// How a channel is stored. The unsigned types go with `read_imageui`, the signed ones with
/// `read_imagei`, and the others with `read_imagef`, which scales `unorm8` and `unorm16` to 0...1.
enum class channel_type : std::uint8_t {
  unorm8,
  unorm16,
  unsigned8,
  unsigned16,
  real16,
  real32,
  unsigned32,
  signed8,
  signed16,
  signed32,
};

/// The layout of one pixel.
struct pixel_format {
  channel_order order = channel_order::rgba;
  channel_type type = channel_type::unorm8;

  /// Returns the channels per pixel.
  std::size_t channels() const noexcept;

  /// Returns the bytes per pixel.
  std::size_t size() const noexcept;

  friend bool operator==(const pixel_format&, const pixel_format&) = default;
};

/// Returns text such as `rgba unorm8`.
std::string to_string(const pixel_format& format);

/// The size and format of an image.
struct image_shape {
  /// Width and height, and the depth of a 3D image.
  dims size{};
  pixel_format format{};

  friend bool operator==(const image_shape&, const image_shape&) = default;
};

} // namespace compute
