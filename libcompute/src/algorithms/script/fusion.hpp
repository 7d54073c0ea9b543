#pragma once

#include "algorithms/script/storage.hpp"

/// Sorts the nodes of a script into kernels. This depends on no length, and so on no request.
namespace compute::detail::script {

/// A reduction to compute, or a value to store.
struct fused_task {
  node_id id;
  /// For the node, or for a reduction's operand.
  axis_map axes;
  /// The most reductions of its kernel that it has to wait for, one after the other.
  std::size_t level = 0;
  /// Whether it has one element for each row. Else it also runs along the inner axes.
  bool is_per_row = false;
  /// Whether any other kernel needs it.
  bool is_stored = true;
};

/// The work of one generated kernel. Its outer loop axes number the *rows*, which are independent.
/// Its reductions fold along the inner ones, which follow.
struct fused_group {
  std::vector<lang::extent_id> outer{};
  std::size_t inner_axes = 1;
  /// Whether neighbours in memory belong to different rows.
  bool is_across = false;
  /// That of its first task.
  axis_map axes{};
  std::vector<fused_task> tasks{};
  /// The levels of its reductions.
  std::size_t levels = 0;
};

/// One step of a script.
struct stage {
  std::size_t block;
  /// Has no tasks if `apart` is all of the stage. With a product, its one task is done to the
  /// product's elements as they are finished.
  fused_group group{};
  std::optional<node_id> apart{};
  /// A `top_k` that takes the product's elements a panel at a time, so that they have no memory.
  /// The axis that it selects along then runs down the panels.
  std::optional<node_id> selection{};
  /// The nodes in memory that no later stage needs.
  std::vector<node_id> releases{};
};

struct fusion {
  explicit fusion(const lang::graph& code);

  /// Begins a trace for the tasks of a group.
  trace trace_for(const lang::graph& code, const fused_group& group);

  std::vector<bool> in_memory;
  /// The output or the `concat` in whose memory a node is computed.
  std::map<node_id, node_id> homes;
  route_table routes;
  /// In the order of their blocks.
  std::vector<stage> stages;
};

/// Returns the shape that a task runs over.
inline node_id domain_of(const lang::graph& code, const fused_task& task) {
  return code[task.id].kind == node_kind::reduce ? code[task.id].operands[0] : task.id;
}

/// Returns a task's extent on each inner axis.
std::vector<lang::extent_id> inner_extents(const lang::graph& code, const fused_group& group,
                                           const fused_task& task);

/// Returns the placement of a value that has one element for each row.
axis_map row_axes(const node& own);

} // namespace compute::detail::script
