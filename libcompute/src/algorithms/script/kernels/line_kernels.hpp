#pragma once

#include "algorithms/script/workspace.hpp"

/// Copies of views, running sums and sorts.
namespace compute::detail::script {

/// Adds those of these kernels that a node which stands apart needs.
void add_line_kernels(kernel_set& kernels, program_builder& builder, const lang::graph& code,
                      const fusion& fused, const node& own);

/// Plans a `reshape`, `cumsum`, `sort` or `argsort`.
void plan_line(workspace& space, node_id id);

/// Copies a view into memory without gaps.
void copy_view(workspace& space, const placed_array& from, const lang::shape& lengths,
               std::size_t element_size, region to);

/// Does so into borrowed memory.
placed_array copy_view(workspace& space, const placed_array& from, const lang::shape& lengths,
                       std::size_t element_size);

/// Returns a node without gaps, which may take a copy.
placed_array find_tight(workspace& space, node_id id);

/// Rows without gaps, and where their sorted keys and, if wanted, their indices go.
struct row_sort {
  placed_array from;
  expr::type of;
  std::size_t rows;
  std::size_t length;
  bool is_descending;
  region keys;
  std::optional<region> indices;
};

/// Plans a stable sort of each row, as a part of computing a node.
void sort_rows(workspace& space, node_id id, const row_sort& job);

} // namespace compute::detail::script
