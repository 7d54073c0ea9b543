#include "files/npy.hpp"

#include "files/io.hpp"
#include "files/npy_header.hpp"
#include "files/reorder.hpp"
#include "files/signature.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::files {

namespace {

constexpr std::size_t max_header_size = std::size_t{1} << 20;
constexpr std::size_t max_word_size = 64;

/// Returns the dictionary in UTF-8.
std::string read_header(input_file& file) {
  if (auto start = file.read(npy_signature.size()); as_text(start) != npy_signature) {
    if (!start.empty() && npy_signature.starts_with(as_text(start)))
      throw std::runtime_error{"is truncated within the .npy signature"};
    refuse_format(file, std::move(start), "a .npy array");
  }
  const auto version = file.read_exactly(2, "the version");
  const auto major = std::to_integer<int>(version[0]);
  const auto minor = std::to_integer<int>(version[1]);
  if (major < 1 || major > 3 || minor != 0)
    throw std::runtime_error{
        fmt::format("has .npy version {}.{}; only 1.0, 2.0 and 3.0 can be read", major, minor)};
  const auto digits = file.read_exactly(major == 1 ? 2 : 4, "the header's length");
  std::size_t size = 0;
  for (auto i = digits.size(); i-- > 0;)
    size = size << 8 | std::to_integer<std::size_t>(digits[i]);
  if (size > max_header_size)
    throw std::runtime_error{
        fmt::format("claims a header of {} bytes; the limit is {}", size, max_header_size)};
  const auto bytes = file.read_exactly(size, "the header");
  std::string text;
  // Before version 3, it is in Latin-1.
  for (const auto byte : bytes) {
    const auto code = std::to_integer<unsigned>(byte);
    if (major < 3 && code >= 0x80)
      text += static_cast<char>(0xc0 | code >> 6);
    text += static_cast<char>(major < 3 && code >= 0x80 ? code & 0xbf : code);
  }
  return text;
}

} // namespace

array read_npy(input_file& file, bool takes_compounds) {
  auto header = parse_npy_header(read_header(file), takes_compounds);
  auto bytes =
      file.read_exactly(data_size(header.type, header.shape), describe(header.type, header.shape));
  if (header.boolean)
    for (auto& value : bytes)
      value = std::min(value, std::byte{1});
  if (header.swapped)
    swap_byte_order(bytes, header.type.scalar().size);
  if (header.fortran_order)
    bytes = fortran_to_c_order(std::move(bytes), header.shape, header.type.size);
  if (header.type.lanes > 1)
    header.shape.push_back(header.type.lanes);
  return {header.type.scalar(), std::move(header.shape), std::move(bytes), header.boolean,
          std::move(header.compound)};
}

array read_npy(const std::filesystem::path& path, bool takes_compounds) {
  return naming_errors(path, [&] {
    input_file file{path};
    return read_npy(file, takes_compounds);
  });
}

std::string read_npy_word(input_file& file) {
  read_header(file);
  std::string word{as_text(file.read(max_word_size))};
  std::erase_if(word, [](char c) { return c < '!' || c > '~'; });
  return word;
}

std::string npy_header_of(const array& values) {
  if (values.type.kind == element_kind::brain_float)
    throw std::runtime_error{"NumPy's formats cannot hold bfloat16; safetensors can"};
  if (values.type.kind != element_kind::structure)
    visit(values.type, [](auto) {}); // Refuses vectors.
  check_size(values);
  return format_npy_header(values.type, values.stored_shape(), values.compound);
}

void write_npy(const std::filesystem::path& path, const array& values) {
  naming_errors(path, [&] {
    const auto header = npy_header_of(values);
    write_file(path, {std::as_bytes(std::span{header}), values.bytes});
  });
}

} // namespace compute::files
