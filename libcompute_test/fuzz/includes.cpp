// Any source, with any options in its first line, is refused with an error or scanned to its end.

#include "fuzz_input.hpp"

#include "compute/internal/runtime/snapshot.hpp"
#include "compute/values/errc.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace compute::detail;
  const auto text = as_text(data, size);
  const auto line = std::min(text.find('\n'), size);
  // Headers are looked for in the working directory alone.
  if (text.find("..") != std::string_view::npos || text.find("\"/") != std::string_view::npos ||
      text.find("</") != std::string_view::npos ||
      text.substr(0, line).find('/') != std::string_view::npos)
    return -1;
  try {
    const snapshot scanned{std::string{text.substr(std::min(line + 1, size))},
                           translate({.raw = std::string{text.substr(0, line)}}, {})};
    scanned.fingerprint();
    scanned.may_use_wide_types();
  } catch (const failure&) {
    return 0;
  }
  return 0;
}
