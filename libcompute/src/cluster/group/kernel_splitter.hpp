#pragma once

#include "algorithms/splitter.hpp"
#include "compute/actors/spawn_arguments.hpp"

namespace compute::detail {

/// Returns how the large requests of an independent kernel divide into runs of work items, or
/// nothing if its roles rule that out. A part needs its own range and lengths, so this turns the
/// constant ones in `kernel` into functions.
std::optional<splitter> by_work_items(kernel_description& kernel);

} // namespace compute::detail
