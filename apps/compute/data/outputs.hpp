#pragma once

#include <string>

namespace compute::cli {

/// Throws now if the file could not be written after the work. An empty name and `-` pass.
void check_output(const std::string& path);

/// Does the same for a .npy file, and gives a notice if its extension names another format.
void check_npy_output(const std::string& path);

} // namespace compute::cli
