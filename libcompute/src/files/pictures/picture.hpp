#pragma once

#include "compute/values/pixel_format.hpp"

#include <cstddef>
#include <filesystem>
#include <vector>

namespace compute::files {

/// The most pixels that a picture file may have.
inline constexpr std::size_t max_pixels = std::size_t{1} << 30;

struct picture {
  /// 2D, `gray` or `rgba`, `unorm8` or `unorm16`.
  image_shape shape;
  /// Rows without padding, in the host's byte order.
  std::vector<std::byte> pixels;
};

/// Reads a PNG or JPEG file, whatever its name. Opaque gray stays gray and all else becomes RGBA.
/// A JPEG's EXIF orientation is applied. Gamma and colour profiles are not.
picture read_picture(const std::filesystem::path& path);

/// Throws unless the extension is `.png`, `.jpg` or `.jpeg`, in any case.
void check_picture_path(const std::filesystem::path& path);

/// Writes the format that the extension names. JPEG has quality 95, 8 bits and no alpha.
/// A failure leaves an existing file as it is.
void write_picture(const std::filesystem::path& path, const picture& image);

} // namespace compute::files
