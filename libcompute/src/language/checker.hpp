#pragma once

#include "language/tree.hpp"

namespace compute::detail::lang {

/// What a script names.
struct symbols {
  std::map<std::string_view, const term*> functions;
  /// A use of each variable and array.
  std::map<std::string_view, const term*> variables;
  /// The highest placeholder outside of functions.
  std::size_t inputs = 0;
};

/// Makes the checks that do not depend on the inputs: for unknown functions, wrong arity, recursion
/// and one name for two things. The result points into `code`.
symbols check_names(const expr::script& code);

} // namespace compute::detail::lang
