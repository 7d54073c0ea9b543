// Any file is refused with an error, or gives as many bytes as its shape says.

#include "fuzz_input.hpp"

#include "files/npy.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    const auto values = compute::files::read_npy(as_file(as_text(data, size)));
    if (values.bytes.size() != values.size() * values.type.size || values.bytes.size() > size)
      std::abort();
  } catch (const std::runtime_error&) {
    return 0;
  }
  return 0;
}
