#pragma once

#include "compute/values/element.hpp"

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace compute::files {

/// What a .npy file says about its data.
struct npy_header {
  element_type type;
  std::vector<std::size_t> shape;
  bool boolean = false;
  /// Whether the byte order is not the host's.
  bool swapped = false;
  bool fortran_order = false;
  /// The `descr` of records or complex numbers. The type of the latter has two lanes.
  std::string compound{};
};

/// Reads the Python dictionary that follows the signature, the version and the length.
npy_header parse_npy_header(std::string_view text, bool takes_compounds = false);

/// Returns all that `numpy.save` writes before the data.
std::string format_npy_header(const element_type& type, std::span<const std::size_t> shape,
                              std::string_view compound = {});

} // namespace compute::files
