#pragma once

#include "eval/eval_input.hpp"
#include "load.hpp"

/// Runs a script for each element of inputs that have one shape, as a transform.
namespace compute::cli {

/// Returns the kernel that `--emit` prints.
std::string emit_kernel(const eval_input& given, const eval_options& options);

/// Returns the result. If `load` wants clients, `clients` gets what they have seen.
files::array run_for_each_element(host& on, const eval_input& given, const eval_options& options,
                                  const load_options& load, std::optional<load_run>& clients);

} // namespace compute::cli
