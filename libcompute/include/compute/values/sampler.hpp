#pragma once

#include <cstdint>

namespace compute {

/// Whether a read between pixels takes the nearest one or interpolates.
enum class filter_mode : std::uint8_t { nearest, linear };

/// What a read outside the image gives. `repeat` and `mirrored_repeat` need normalized coordinates.
enum class address_mode : std::uint8_t { none, clamp_to_edge, clamp, repeat, mirrored_repeat };

/// The value of a `sampler_t` parameter: `fixed{sampler{.filter = filter_mode::linear}}`.
struct sampler {
  filter_mode filter = filter_mode::nearest;
  address_mode address = address_mode::clamp_to_edge;
  /// Whether coordinates run from 0 to 1 and not over pixels.
  bool normalized = false;
};

} // namespace compute
