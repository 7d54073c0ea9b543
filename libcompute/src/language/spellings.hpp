#pragma once

#include "language/tree.hpp"

/// Turns calls into terms, whether they are spelled as here or as in NumPy.
namespace compute::detail::lang {

/// Tells whether `name` is a function of whole arrays, or NumPy's name for something here. A
/// script's own function hides such a name.
bool is_library_function(std::string_view name) noexcept;

/// Returns the call of a function that is not the script's own. Throws a `failure` that shows our
/// spelling, but no place, for what has another.
term_ptr make_library_call(std::string_view name, std::vector<term_ptr> arguments,
                           std::size_t position = 0);

/// The same for `np.name(...)` and for `x.name(...)`, where `x` is the first argument.
term_ptr make_numpy_call(std::string_view name, std::vector<term_ptr> arguments,
                         std::size_t position, bool is_method);

/// Returns what to write in place of a name of Python's or NumPy's, after a colon, or nothing.
std::string spelling_hint(std::string_view name);

} // namespace compute::detail::lang
