// Any file is refused with an error of one line, or gives as many bytes as its shape says.

#include "support/fuzz_input.hpp"

#include "files/npy.hpp"

#include <fmt/core.h>

namespace {

std::string npy_file(char version, std::string_view type, bool fortran, std::string_view shape) {
  const auto header = fmt::format("{{'descr': {}, 'fortran_order': {}, 'shape': {}, }}\n", type,
                                  fortran ? "True" : "False", shape);
  return std::string{"\x93NUMPY"} + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + std::string(96, '\2');
}

} // namespace

std::vector<std::string> seeds() {
  return {
      npy_file(1, "'<f4'", false, "(2, 3)"),
      npy_file(2, "'>i2'", true, "(2, 3, 2, 4)"),
      npy_file(3, "u\"|b1\"", true, "(17L, 2L)"),
      npy_file(1, "'>u8'", false, "()"),
      npy_file(1, "'=f8'", true, "(0, 4294967296)"),
      npy_file(1, "'<c8'", true, "(2, 3)"),
      npy_file(1, "[('a', '<i2', (2,)), (('title', 'b'), [('c', 'float32')])]", true, "(3, 2)")};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const auto values = compute::files::read_npy(as_file(as_text(data, size)), true);
    require(values.bytes.size() == values.size() * values.type.size && values.bytes.size() <= size);
  } catch (const std::runtime_error& error) {
    require(std::string_view{error.what()}.find('\n') == std::string_view::npos);
  }
  return 0;
}
