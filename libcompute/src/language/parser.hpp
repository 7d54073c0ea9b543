#pragma once

#include "compute/expr/script.hpp"

#include <string_view>

namespace compute::detail::lang {

/// Reads a script, or throws a `failure` that shows where the text is wrong.
expr::script parse(std::string_view text);

} // namespace compute::detail::lang
