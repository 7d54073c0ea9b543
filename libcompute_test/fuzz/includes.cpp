// Any source, with any options, is refused with an error or scanned to its end.
//
// An input is a line of options, the source, a form feed, and the header `a.h`. All of it is read
// in a temporary folder, and an input that could name a path outside is dropped.

#include "support/fuzz_input.hpp"

#include "compute/values/errc.hpp"
#include "programs/snapshot.hpp"
#include "programs/source_text.hpp"

#include <algorithm>
#include <fstream>

namespace {

using namespace compute::detail;
namespace fs = std::filesystem;

const fs::path& header_folder() {
  static const auto folder = [] {
    auto made = make_private_folder();
    fs::create_directory(*made / "sub");
    std::ofstream{*made / "sub" / "b.h"} << "#include \"c.h\"\n#include <a.h>\n";
    std::ofstream{*made / "sub" / "c.h"} << "#include \"b.h\"\n";
    return made;
  }();
  return *folder;
}

/// Headers are also looked for in the working directory.
struct folder_visit {
  folder_visit() { fs::current_path(header_folder()); }
  ~folder_visit() { require(::chdir(before.c_str()) == 0); }

  fs::path before = fs::current_path();
};

std::string take_until(std::string_view& text, char end) {
  const auto taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return std::string{taken};
}

bool has(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

bool is_outside(const std::string& folder) {
  return folder.starts_with('/') || has(folder, "..");
}

/// It looks at the text as the scanner will, since UTF-16 spells a path with other bytes.
bool may_reach_outside(const std::string& bytes) {
  const auto text = normalize_source(bytes, "");
  return has(text, "..") || has(text, "\"/") || has(text, "</");
}

} // namespace

std::vector<std::string> seeds() {
  using namespace std::string_literals;
  return {"-I sub -DA=1 -D 'F(x, y)=x' \"-DB=\\\"b\\\"\" -w\n#include <b.h>\n\f#include \"a.h\"\n",
          "\n\xef\xbb\xbf # /* */ include \\\r\n\"sub/b.h\" // \\\n'\\''\n#include \"none.h\"\x1a",
          "-Isub -include\n#include NAME\n#if __has_include(<a.h>)\nfloat16 x;\n#endif\n",
          "\n#include \"a.h\"\n\f\xff\xfe#\0i\0n\0c\0l\0u\0d\0e\0<\0a\0.\0h\0>\0"s};
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto rest = as_text(data, size);
  const auto options = take_until(rest, '\n');
  const auto text = take_until(rest, '\f');
  const std::string header{rest};
  try {
    const auto input = translate({.raw = options}, {});
    if (std::any_of(input.include_dirs.begin(), input.include_dirs.end(), is_outside) ||
        may_reach_outside(text) || may_reach_outside(header))
      return 0;
    const folder_visit inside;
    fs::remove("a.h"); // Some file systems flush a file that is truncated.
    std::ofstream{"a.h", std::ios::binary} << header;
    const snapshot scanned{text, input};
    scanned.fingerprint();
    scanned.may_use_wide_types();
    scanned.portable_texts();
  } catch (const failure&) {
    return 0;
  }
  return 0;
}
