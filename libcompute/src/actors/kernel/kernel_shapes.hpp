#pragma once

#include "compute/actors/spawn_arguments.hpp"

namespace compute::detail {

/// Has a kernel see its matrices and tensors as arrays, and checks the fixed ones. An `in_out` is
/// answered in its own shape, and an `out` in that of the first input that has one.
void settle_shapes(kernel_description& kernel, shape_rules& rules);

} // namespace compute::detail
