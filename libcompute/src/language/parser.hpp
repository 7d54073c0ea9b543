#pragma once

#include "compute/expr/script.hpp"

#include <string_view>

namespace compute::detail::lang {

/// Reads a script, or throws a `failure` that shows where the text is wrong. `notices` gets what
/// is probably not meant as it reads.
expr::script parse(std::string_view text, std::vector<std::string>* notices = nullptr);

} // namespace compute::detail::lang
