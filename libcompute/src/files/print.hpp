#pragma once

#include "files/array.hpp"

#include <cstddef>
#include <cstdio>
#include <string>

namespace compute::files {

/// Returns the text with the fewest digits that reads back as this value of a scalar type.
std::string format_value(const element_type& type, const std::byte* value);

/// Prints a row of the last axis per line, right-aligned, with a blank line between 2-D slices.
/// With `abridge`, an array of over 1000 elements shows the first and last 3 of each long axis.
/// An empty array prints nothing.
void print(std::FILE* file, const array& values, bool abridge);

} // namespace compute::files
