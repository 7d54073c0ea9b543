#pragma once

#include "algorithms/script/kernels/value_writer.hpp"

namespace compute::detail::script {

/// The numbers that every generated kernel starts with. The outer lengths follow them.
enum control_number : std::uint8_t {
  row_count,
  chunk_count,
  team_shift,
  rows_per_item,
  /// A launch computes the levels from the first to the last. It reads the totals of the earlier
  /// ones from the partials, and leaves those of the last there, unless that is the one that
  /// stores.
  first_level,
  last_level,
  target_offset,
  control_numbers,
};

/// The parameters of a generated kernel.
struct kernel_form {
  /// One loop over the inner axes.
  struct pass {
    /// The stores come after all levels.
    std::size_t level;
    /// Places in the group's tasks.
    std::vector<std::size_t> tasks;
    /// Its vectors, those of one chunk, and then the inner lengths.
    std::size_t first_number = 0;
  };

  parameter_form given{};
  std::vector<pass> passes{};
  /// For each level, where its partials are and how many a row has.
  std::size_t first_level_number = 0;
  /// No partial has more bytes for each lane.
  std::size_t partial_bytes = 0;
  /// Whether an element is so much work that a few make a work item.
  bool is_heavy = false;
  /// If not zero, it takes only rows of up to this many vectors for each member of a team, in one
  /// launch. It keeps their values in registers from one level to the next.
  std::size_t kept_vectors = 0;
};

/// A kernel for one group, with vectors of some width.
struct written_kernel {
  std::string name;
  std::size_t lanes;
  kernel_form form;
};

/// Writes a group's kernels. The last takes any request, and those before it only aligned vectors.
std::vector<written_kernel> write_kernels(const lang::graph& code, fusion& fused,
                                          const fused_group& group, const program_builder& builder,
                                          source_parts& source);

/// The function that finishes a product's elements. Its numbers start with the lengths of the loop
/// axes.
struct written_finisher {
  /// The statements that call it, for FINISH and for FINISH_VALUE in matmul.cl.
  std::string on_memory;
  std::string on_value;
  parameter_form form;
};

written_finisher write_finisher(const lang::graph& code, fusion& fused, const stage& product,
                                const program_builder& builder, source_parts& source);

} // namespace compute::detail::script
