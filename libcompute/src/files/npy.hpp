#pragma once

#include "files/array.hpp"
#include "files/io.hpp"

namespace compute::files {

/// Reads the first array of a .npy file or pipe. Bools become `uint8` values of 0 and 1. Only with
/// `takes_compounds` may it hold records or complex numbers.
array read_npy(const std::filesystem::path& path, bool takes_compounds = false);

/// Does the same for a file that is open. Its errors do not name it.
array read_npy(input_file& file, bool takes_compounds = false);

/// Reads a .npy file that holds one short word of ASCII, as bytes or as Unicode.
std::string read_npy_word(input_file& file);

/// Returns what stands before the bytes of this array. Throws if the format cannot hold it.
std::string npy_header_of(const array& values);

/// Writes the bytes that `numpy.save` would. A failure leaves an existing file as it is.
void write_npy(const std::filesystem::path& path, const array& values);

} // namespace compute::files
