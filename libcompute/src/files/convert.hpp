#pragma once

#include "files/array.hpp"

#include <string_view>

namespace compute::files {

/// Changes the type of `values` to the scalar type `to`, in which every value must be exact.
/// The error starts with `name` and gives the first other value and its index.
array convert(array values, const element_type& to, std::string_view name);

/// Like `convert`, but rounds from one float type to another. Only overflow is an error there.
array round_to(array values, const element_type& to, std::string_view name);

/// Returns the type in which matrices of these types are multiplied: float32, float64, int32 or
/// int64.
element_type product_type(const element_type& x, const element_type& y);

/// Reads numbers between commas, such as `7`, `-2.5e3`, `0x10` or `inf`, into a 1-D array. Floats
/// are rounded and must not overflow. Integers must be exact, however they are written.
array parse_values(std::string_view text, const element_type& scalar);

} // namespace compute::files
