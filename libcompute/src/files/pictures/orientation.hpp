#pragma once

#include "files/pictures/picture.hpp"

#include <optional>
#include <span>

namespace compute::files {

/// Returns the orientation, from 1 to 8, if a JPEG's APP1 segment is EXIF data that has one.
std::optional<int> exif_orientation(std::span<const unsigned char> segment);

/// Mirrors and turns a picture that is stored in this EXIF orientation, so that it is upright.
picture make_upright(picture image, int orientation);

} // namespace compute::files
