#pragma once

#include "algorithms/script/kernels/kernel_writer.hpp"
#include "algorithms/script/workspace.hpp"

namespace compute::detail::script {

/// The generated kernels of one group. They take any lengths: how rows are divided among work items
/// and launches is decided for each request.
///
/// A short row is one team's, and all of its levels run in one launch. A long one is cut into
/// chunks, and each level is a launch that leaves a partial total for each chunk. The order in
/// which a row is folded never depends on the number of rows.
class fused_kernel {
public:
  fused_kernel(std::vector<written_kernel> written,
               const std::shared_ptr<const built_program>& program, bool for_gpu);

  void plan(workspace& space, const fused_group& group) const;

private:
  class planning;

  std::vector<written_kernel> written_;
  std::vector<own_kernel> kernels_;
  bool for_gpu_;
};

/// Returns what a group computes in its levels from `first` to `last`.
std::string describe_tasks(const workspace& space, const fused_group& group, std::size_t first,
                           std::size_t last);

} // namespace compute::detail::script
