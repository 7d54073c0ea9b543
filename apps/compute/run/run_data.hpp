#pragma once

#include "run/run_arguments.hpp"

#include "compute/values/pixel_format.hpp"
#include "files/array.hpp"

/// Moves the data of `compute run` between files and the layout that a kernel has.
namespace compute::cli {

/// An array or an image as the kernel sees it.
struct run_data {
  /// The kernel's element type, with its lanes, or that of an image's channels.
  element_type type{};
  /// The shape in the file. Its last axis counts lanes.
  std::vector<std::size_t> shape{};
  std::size_t size_in_bytes = 0;
  /// Empty for memory that starts as zeros.
  std::vector<std::byte> bytes{};
  /// The elements that make one of the kernel's arrays.
  std::size_t group = 1;
  /// As in `files::array`.
  std::string compound{};
  /// These are set for an image: the one on the device, its size as the kernel sees it, and the
  /// type of its channels in a picture.
  image_shape image{};
  dims pixels{};
  element_type file_type{};

  /// Returns the range with one work item for each element or pixel.
  dims items() const;
};

run_data load_input(const run_argument& given, const run_parameter& parameter);

/// Returns the bytes of a by-value parameter.
std::vector<std::byte> load_value(const run_argument& given, const run_parameter& parameter);

/// Describes zeros: `count` elements, or else one for each work item.
run_data describe_zeros(const run_parameter& parameter, std::optional<std::size_t> count,
                        const dims& range);

/// Writes a file, or prints for `-`.
void save_output(const std::string& path, run_data data);

void save_array(const std::string& path, const files::array& values);

/// Converts exactly, except that floats are rounded to narrower ones, with a notice.
files::array with_type(files::array values, const element_type& wanted,
                       const parameter_info& parameter, const std::string& path);

/// Copies elements to another distance, to add or drop a fourth lane.
std::vector<std::byte> respace(const std::vector<std::byte>& bytes, std::size_t from,
                               std::size_t to);

} // namespace compute::cli
