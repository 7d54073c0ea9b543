#pragma once

#include "files/archive.hpp"

/// A safetensors file is the length of its header in 8 bytes, that header in JSON, and the arrays'
/// bytes without gaps. All numbers are little-endian.
namespace compute::files {

std::shared_ptr<const archive> open_safetensors(const random_file& file);

void write_safetensors(const std::filesystem::path& path, std::span<const named_array> arrays);

} // namespace compute::files
