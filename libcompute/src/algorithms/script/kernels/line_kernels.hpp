#pragma once

#include "algorithms/script/workspace.hpp"

namespace compute::detail::script {

/// The kernels that are the same for all scripts: copies of views, running sums and sorts.
class line_kernels {
public:
  /// Adds the code that the script's stages need to a program.
  line_kernels(const lang::graph& code, const fusion& fused, program_builder& builder);

  bool empty() const noexcept { return kernels_.empty(); }

  /// Takes the kernels from that program.
  void load(const std::shared_ptr<const built_program>& program);

  /// Plans a `reshape`, `cumsum`, `sort` or `argsort`.
  void plan(workspace& space, node_id id) const;

  /// Returns a copy of `from` without gaps.
  placed_array copy(workspace& space, const placed_array& from, const lang::shape& lengths,
                    std::size_t element_size) const;

private:
  void launch(workspace& space, const std::string& name, std::size_t items, std::size_t each,
              std::vector<argument> arguments) const;
  void add_up(workspace& space, const placed_array& from, region to, expr::type of,
              const std::array<std::size_t, 3>& lengths) const;
  void sort(workspace& space, node_id id, const placed_array& from) const;

  bool for_gpu_;
  std::map<std::string, own_kernel> kernels_;
};

} // namespace compute::detail::script
