#pragma once

#include "algorithms/script/workspace.hpp"

/// Plans a `bincount` or a `histogram`. See counting.cl.
namespace compute::detail::script {

void add_counting_kernel(kernel_set& kernels, program_builder& builder, const lang::graph& code,
                         const node& own);

void plan_counting(workspace& space, node_id id);

} // namespace compute::detail::script
