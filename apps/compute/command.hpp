#pragma once

#include "terminal/arguments.hpp"

#include <functional>

namespace compute::cli {

class host;

using terminal::arguments;
using terminal::usage_error;

/// Does a command's work. It throws a `usage_error` for exit status 2, and anything else for 1.
using action = std::function<void(host&)>;

/// One command of the program. Define a constant of this type to add one.
struct command {
  /// `declare` adds the command's options, and returns the action that reads them.
  command(const char* name, const char* summary, action (*declare)(arguments&)) noexcept;

  const char* name;
  const char* summary;
  action (*declare)(arguments&);
  const command* next;

  static inline const command* first = nullptr;
};

} // namespace compute::cli
