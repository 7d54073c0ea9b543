#pragma once

#include "language/tree.hpp"

#include <set>

namespace compute::detail::lang {

/// What a script names.
struct symbols {
  std::map<std::string_view, const term*> functions;
  /// A use of each variable and array.
  std::map<std::string_view, const term*> variables;
  /// The same for the names that stand alone, and for those that have one plain index.
  std::map<std::string_view, const term*> bare;
  std::map<std::string_view, const term*> indexed;
  std::set<std::string_view> assigned;
  /// A term that needs whole arrays, if there is any.
  const term* whole = nullptr;
  /// The highest placeholder outside of functions.
  std::size_t inputs = 0;
};

/// Makes the checks that do not depend on the inputs: for unknown functions, wrong arity, recursion
/// and one name with two types. The result points into `code`.
symbols check_names(const expr::script& code);

/// Throws unless the script can run for each element apart.
void require_element_wise(const symbols& names);

} // namespace compute::detail::lang
