#pragma once

#include "compute/values/build_options.hpp"
#include "driver/quirks.hpp"

namespace compute::detail {

/// Build options in the form that drivers take reliably. They split option text at every space,
/// so macros become source and include folders are searched by us.
struct compiler_input {
  /// `#define` lines.
  std::string prelude;
  std::vector<std::string> include_dirs;
  std::string flags;
  /// Whether a flag makes the compiler read files that we do not see.
  bool reads_other_files = false;
};

/// Throws a `failure` for a malformed option.
compiler_input translate(const build_options& options, const driver::quirks& quirks);

} // namespace compute::detail
