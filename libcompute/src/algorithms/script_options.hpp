#pragma once

#include "algorithms/descriptor.hpp"

/// The options of the algorithms that run a script.
namespace compute::detail {

/// Returns `others`, `script`, and the options that `add_option` makes of `expr::options`.
std::vector<option_rule> with_script(std::vector<option_rule> others);

void add_option(algorithm_spec& to, const expr::options& options);

expr::options script_options_of(const algorithm_spec& what);

} // namespace compute::detail
