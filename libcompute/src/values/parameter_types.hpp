#pragma once

#include "compute/values/kernel_info.hpp"

#include <array>

namespace compute::detail {

/// Tells whether a build can have reported `type` for a kernel's parameter. Code that uses such a
/// type divides by its lanes and trusts its size, so one from a file or a peer must pass this.
inline bool is_parameter_type(const element_type& type) {
  if (type.kind == element_kind::unknown)
    return type == element_type{};
  if (type.kind == element_kind::raw)
    return type == element_type_of<std::byte>;
  if (type.kind == element_kind::structure)
    return type.size > 0 && type.lanes == 1;
  return type.lanes > 0 && parse_element_type(to_string(type)) == type;
}

/// What kind of object a kernel needs for an image. The library's own are `usual`, and are copied
/// for the others.
enum class image_form : std::uint8_t {
  usual,       ///< 2D or 3D.
  line,        ///< 1D, from a 2D image of one row.
  line_buffer, ///< 1D over a buffer, from the rows of a 2D image one after the other.
  line_array,  ///< From a 2D image, with a layer for each row.
  plane_array, ///< From a 3D image, with a layer for each slice.
};

/// Returns nothing for a parameter that takes no image of the library's.
inline std::optional<image_form> image_form_of(const parameter_info& parameter) {
  if (parameter.kind == parameter_kind::image_2d || parameter.kind == parameter_kind::image_3d)
    return image_form::usual;
  constexpr std::array names{"image1d_t", "image1d_buffer_t", "image1d_array_t", "image2d_array_t"};
  for (std::size_t i = 0; parameter.kind == parameter_kind::other && i < names.size(); ++i)
    if (parameter.type_name.ends_with(names.at(i)))
      return static_cast<image_form>(i + 1);
  return std::nullopt;
}

/// Returns the dimensions of the library's image for a parameter that takes one.
inline std::size_t image_dimensions_of(const parameter_info& parameter) {
  return parameter.kind == parameter_kind::image_3d ||
                 image_form_of(parameter) == image_form::plane_array
             ? 3
             : 2;
}

} // namespace compute::detail
