#include "files/npy.hpp"

#include "files/io.hpp"
#include "files/npy_header.hpp"
#include "files/reorder.hpp"
#include "files/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

namespace compute::files {

namespace {

constexpr std::size_t max_header_size = std::size_t{1} << 20;
constexpr std::size_t max_word_size = 64;

std::vector<std::byte> read_exactly(input_file& file, std::size_t count, std::string_view what) {
  auto found = file.remaining().value_or(count);
  if (found >= count) {
    auto bytes = file.read(count);
    if (bytes.size() == count)
      return bytes;
    found = bytes.size();
  }
  throw std::runtime_error{
      fmt::format("is truncated: {} needs {} bytes, but {} are left", what, count, found)};
}

/// Returns the dictionary in UTF-8.
std::string read_header(input_file& file) {
  if (auto start = file.read(npy_signature.size()); as_text(start) != npy_signature) {
    if (!start.empty() && npy_signature.starts_with(as_text(start)))
      throw std::runtime_error{"is truncated within the .npy signature"};
    refuse_format(file, std::move(start), "a .npy array");
  }
  const auto version = read_exactly(file, 2, "the version");
  const auto major = std::to_integer<int>(version[0]);
  const auto minor = std::to_integer<int>(version[1]);
  if (major < 1 || major > 3 || minor != 0)
    throw std::runtime_error{
        fmt::format("has .npy version {}.{}; only 1.0, 2.0 and 3.0 can be read", major, minor)};
  const auto digits = read_exactly(file, major == 1 ? 2 : 4, "the header's length");
  std::size_t size = 0;
  for (auto i = digits.size(); i-- > 0;)
    size = size << 8 | std::to_integer<std::size_t>(digits[i]);
  if (size > max_header_size)
    throw std::runtime_error{
        fmt::format("claims a header of {} bytes; the limit is {}", size, max_header_size)};
  const auto bytes = read_exactly(file, size, "the header");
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

// As in NumPy, the other axes of an empty array must not overflow either.
std::size_t data_size(const element_type& type, std::span<const std::size_t> shape) {
  constexpr auto limit = static_cast<std::size_t>(std::numeric_limits<std::ptrdiff_t>::max());
  auto size = type.size;
  for (const auto length : shape) {
    if (length > limit / size)
      throw std::runtime_error{fmt::format("the shape {} is too large", shape_text(shape))};
    size *= std::max(length, std::size_t{1});
  }
  return std::find(shape.begin(), shape.end(), 0) == shape.end() ? size : 0;
}

std::string describe(const element_type& type, std::span<const std::size_t> shape) {
  return fmt::format("a {} array of {}", shape_text(shape),
                     type.kind == element_kind::structure ? "records"
                     : type.lanes > 1                     ? "complex numbers"
                                                          : dtype_name(type));
}

} // namespace

array read_npy(input_file& file, bool takes_compounds) {
  auto header = parse_npy_header(read_header(file), takes_compounds);
  auto bytes =
      read_exactly(file, data_size(header.type, header.shape), describe(header.type, header.shape));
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

void write_npy(const std::filesystem::path& path, const array& values) {
  naming_errors(path, [&] {
    const bool has_records = values.type.kind == element_kind::structure;
    if (!has_records)
      visit(values.type, [](auto) {}); // Refuses vectors.
    if (values.bytes.size() != data_size(values.type, values.shape))
      throw std::runtime_error{fmt::format("{} bytes do not make {}", values.bytes.size(),
                                           describe(values.type, values.shape))};
    const auto header = format_npy_header(
        values.type,
        std::span{values.shape}.first(values.shape.size() -
                                      (has_records || values.compound.empty() ? 0 : 1)),
        values.compound);
    write_file(path, {std::as_bytes(std::span{header}), values.bytes});
  });
}

} // namespace compute::files
