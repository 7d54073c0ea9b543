#pragma once

#include "run_arguments.hpp"

#include "compute/values/pixel_format.hpp"
#include "files/array.hpp"

/// Moves the data of `compute run` between files and the layout that a kernel has.
namespace compute::cli {

/// An array or a picture as the kernel sees it.
struct run_data {
  /// The kernel's element type, with its lanes.
  element_type type{};
  /// The shape in the file. Its last axis counts lanes.
  std::vector<std::size_t> shape{};
  /// Set for a picture.
  image_shape image{};
  std::size_t size_in_bytes = 0;
  /// Empty for memory that starts as zeros.
  std::vector<std::byte> bytes{};
  /// Whether the kernel takes a picture's channels as integers.
  bool reads_integers = false;

  /// Returns the shape of a picture on the device.
  image_shape device_shape() const;

  /// Returns the range with one work item for each element or pixel.
  dims items() const;
};

run_data load_input(const std::string& path, const parameter_info& parameter);

/// Returns the bytes of a by-value parameter.
std::vector<std::byte> load_value(const std::string& text, const element_type& type);

/// Describes zeros: `count` elements, or else one for each work item.
run_data describe_zeros(const parameter_info& parameter, std::optional<std::size_t> count,
                        const dims& range);

/// Writes a file, or prints for `-`.
void save_output(const std::string& path, run_data data);

} // namespace compute::cli
