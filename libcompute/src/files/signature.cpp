#include "files/signature.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::files {

namespace {

using namespace std::string_view_literals;

struct signature {
  std::string_view bytes;
  std::string_view format;
  std::size_t offset = 0;
  array_format arrays = array_format::other;

  bool is_in(std::string_view start) const {
    return start.size() > offset && start.substr(offset).starts_with(bytes);
  }
};

constexpr signature signatures[] = {
    {npy_signature, "a .npy array", 0, array_format::npy},
    // The upper half of the header's length, and its first character.
    {"\0\0\0\0{"sv, "a safetensors archive", 4, array_format::safetensors},
    {png_signature, "a PNG picture"},
    {jpeg_signature, "a JPEG picture"},
    {"PK\x03\x04", "a .npz or zip archive", 0, array_format::npz},
    {"PK\x05\x06", "a .npz or zip archive", 0, array_format::npz},
    {"\x1f\x8b", "gzip data"},
    {"\x80\x02", "a Python pickle"},
    {"\x80\x03", "a Python pickle"},
    {"\x80\x04", "a Python pickle"},
    {"\x80\x05", "a Python pickle"},
    {"\x89HDF", "an HDF5 file"},
    {"MATLAB ", "a MATLAB file"},
    {"%PDF", "a PDF document"},
    {"GIF8", "a GIF picture"},
    {"II*\0"sv, "a TIFF picture"},
    {"MM\0*"sv, "a TIFF picture"},
    {"WEBP", "a WebP picture", 8},
    {"ftypavif", "an AVIF picture", 4},
    {"ftyphei", "a HEIC picture", 4},
    {"\x76\x2f\x31\x01", "an OpenEXR picture"},
    {"\xff\xfe", "text (such as CSV)"},
};

bool is_text(char c) {
  return static_cast<unsigned char>(c) >= ' ' || c == '\t' || c == '\n' || c == '\r';
}

std::string_view name_format(std::string_view start) {
  if (start.empty())
    return "empty";
  for (const auto& known : signatures)
    if (known.is_in(start))
      return known.format;
  if (start.size() > 2 && start[0] == 'P' && start[1] >= '1' && start[1] <= '7' &&
      (start[2] == '\n' || start[2] == ' '))
    return "a Netpbm (PGM or PPM) picture";
  if (std::all_of(start.begin(), start.end(), is_text))
    return "text (such as CSV)";
  return start.starts_with("BM") ? "a BMP picture" : "data of an unknown format";
}

} // namespace

array_format format_of(const std::filesystem::path& path) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored))
    return array_format::other;
  const auto start = input_file{path}.read(16);
  for (const auto& known : signatures)
    if (known.is_in(as_text(start)))
      return known.arrays;
  return array_format::other;
}

void refuse_format(input_file& file, std::vector<std::byte> start, std::string_view wanted) {
  file.append_to(start, 256);
  throw std::runtime_error{fmt::format("is {}, not {}", name_format(as_text(start)), wanted)};
}

} // namespace compute::files
