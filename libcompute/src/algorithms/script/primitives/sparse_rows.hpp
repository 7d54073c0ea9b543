#pragma once

#include "algorithms/script/workspace.hpp"
#include "algorithms/sort/radix_sort.hpp"

/// Plans a `sparse_product` or a `by_key`. The second sorts the rows' numbers by their keys, which
/// makes it the first with a matrix of ones. See sparse_rows.cl.
namespace compute::detail::script {

void add_sparse_kernels(kernel_set& kernels, program_builder& builder, const lang::graph& code,
                        const node& own);

void plan_sparse_product(workspace& space, node_id id);

/// `sorter` has keys and values of 32 bits.
void plan_by_key(workspace& space, node_id id, const radix_sort& sorter);

} // namespace compute::detail::script
