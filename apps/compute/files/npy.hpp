#pragma once

#include "files/array.hpp"

#include <filesystem>

namespace compute::files {

/// Reads the first array of a .npy file or pipe. Bools become `uint8` values of 0 and 1.
array read_npy(const std::filesystem::path& path);

/// Writes the bytes that `numpy.save` would. A failure leaves an existing file as it is.
void write_npy(const std::filesystem::path& path, const array& values);

} // namespace compute::files
