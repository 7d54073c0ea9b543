// Any cache entry, even with the right checksum, is refused or survives being written again.

#include "fuzz_input.hpp"

#include "compute/internal/runtime/cache_entry.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace compute::detail;
  const auto body = as_text(data, size);
  decode(body);
  const auto entry = decode("libcompute program 1\n" + digest(body) + std::string{body});
  if (entry && !decode(encode(*entry)))
    std::abort();
  return 0;
}
