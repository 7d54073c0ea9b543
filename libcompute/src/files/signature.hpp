#pragma once

#include "files/io.hpp"

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

namespace compute::files {

inline constexpr std::string_view npy_signature = "\x93NUMPY";
inline constexpr std::string_view png_signature = "\x89PNG";
inline constexpr std::string_view jpeg_signature = "\xff\xd8\xff";

/// The formats that hold arrays.
enum class array_format : std::uint8_t { other, npy, npz, safetensors };

/// Tells by the first bytes. It reads nothing from a pipe, which is `other`, as a missing file is.
array_format format_of(const std::filesystem::path& path);

/// Throws an error that says what the file is in place of `wanted`. `start` was already read.
[[noreturn]] void refuse_format(input_file& file, std::vector<std::byte> start,
                                std::string_view wanted);

} // namespace compute::files
