#pragma once

#include "algorithms/script/kernels/fused_kernel.hpp"
#include "algorithms/script/kernels/product_kernels.hpp"
#include "algorithms/sort/radix_sort.hpp"
#include "language/arrays/rows.hpp"

namespace compute::detail::script {

/// A script with its kernels, for one device. It adds the steps for any shapes to a plan.
class compiled_script {
public:
  /// Builds the kernels, which blocks.
  compiled_script(program_builder& builder, std::shared_ptr<const lang::graph> script);

  /// `bound` has the memory of each binding that is an array, and `outputs` that of each output.
  /// `notes` gets one for each step.
  void plan(job_plan& plan, const std::shared_ptr<const lang::measurement>& sizes,
            std::span<const region> bound, std::span<const region> outputs,
            std::vector<step_note>* notes = nullptr) const;

  /// Tells whether a row's results have the same bits with any other rows beside it.
  bool is_exact(std::span<const lang::row_use> uses) const;

  const std::shared_ptr<const lang::graph> code;

private:
  void add_fixed_kernels(program_builder& builder);
  void plan_apart(workspace& space, const stage& next) const;
  void plan_stage(workspace& space, std::size_t index) const;
  void plan_blocks(workspace& space) const;

  fusion fused_;
  bool for_gpu_;
  bool has_status_ = false;
  /// By the stage.
  std::map<std::size_t, fused_kernel> kernels_;
  std::vector<product_kernels> products_;
  std::optional<kernel_set> fixed_;
  /// For the keys of `by_key`.
  std::optional<radix_sort> sorter_;
};

/// Returns a line for each step of a plan, and the totals.
std::string explain_steps(const job_plan& plan, std::span<const step_note> notes);

} // namespace compute::detail::script
