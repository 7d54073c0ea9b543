#pragma once

#include "run/pixel_use.hpp"

#include "compute/runtime/program.hpp"
#include "values/parameter_types.hpp"

namespace compute::cli {

/// A kernel's parameter, as far as files must fit it. If it is or points to an enum, a bool, an
/// atomic or an array, its `type` is that of their numbers.
struct run_parameter : parameter_info {
  /// The numbers or vectors in each array that it points to.
  std::size_t group = 1;
  pixel_use use = pixel_use::real;
};

/// `choices` are those of `--image`.
std::vector<run_parameter> parameters_of(const program& built, const kernel_info& kernel,
                                         const std::vector<std::string>& choices);

inline bool takes_image(const parameter_info& parameter) {
  return detail::image_form_of(parameter).has_value();
}

} // namespace compute::cli
