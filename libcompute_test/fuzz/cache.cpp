// Any cache entry, even with the right checksum, is refused, or can be described and written again.
//
// An input is what follows the checksum.

#include "support/fuzz_input.hpp"
#include "support/sample_kernels.hpp"

#include "programs/cache_entry.hpp"

using namespace compute::detail;

namespace {

std::string sealed(std::string_view body) {
  return "libcompute program 1\n" + digest(body) + std::string{body};
}

} // namespace

std::vector<std::string> seeds() {
  const auto whole = encode({"key", "device", "origin", "log", sample_kernels(), {1, 2, 3}});
  const auto body = whole.substr(sealed("").size());
  require(decode(sealed(body)).has_value());
  return {body, whole};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto body = as_text(data, size);
  decode(body);
  const auto entry = decode(sealed(body));
  if (!entry)
    return 0;
  for (const auto& kernel : entry->kernels)
    for (const auto& parameter : kernel.parameters)
      to_string(parameter.type);
  const auto written = encode(*entry);
  const auto again = decode(written);
  require(again && encode(*again) == written);
  return 0;
}
