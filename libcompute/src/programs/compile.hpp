#pragma once

#include "driver/program.hpp"
#include "programs/cache_entry.hpp"
#include "programs/snapshot.hpp"

namespace compute::detail {

/// Builds a program from source, and gives `entry` its log and its kernels. Messages name the
/// user's files and lines.
driver::program compile(const driver::context& context, const snapshot& text, cache_entry& entry);

/// Gives the driver the same text and options as `compile` did, for it to find in its own cache.
driver::program compile_again(const driver::context& context, const snapshot& text);

} // namespace compute::detail
