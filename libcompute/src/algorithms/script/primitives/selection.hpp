#pragma once

#include "algorithms/script/workspace.hpp"

/// Plans a `top_k` and its `top_values`. See selection.cl.
namespace compute::detail::script {

void add_selection_kernels(kernel_set& kernels, program_builder& builder, expr::type of);

/// Gives the results their memory. Returns false if they are empty.
bool allocate_selection(workspace& space, node_id id);

/// Selects from an array in memory.
void plan_selection(workspace& space, node_id id);

/// A part of a matrix, and memory for its elements in row-major order.
struct panel {
  std::size_t first_row;
  std::size_t rows;
  std::size_t first_column;
  std::size_t columns;
  region memory;
};

/// Selects from each column of a matrix that is not stored, into results that are allocated. `fill`
/// plans the steps that compute one panel, whose first row and column are multiples of 128.
void select_in_panels(workspace& space, node_id id, std::size_t rows, std::size_t columns,
                      const std::function<void(const panel&)>& fill);

} // namespace compute::detail::script
