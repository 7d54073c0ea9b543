#pragma once

#include "algorithms/program_builder.hpp"

namespace compute::detail::script {

/// The kernels of a script's program that are not generated, by their names.
class kernel_set {
public:
  /// Adds the code that all kernels share to a program.
  explicit kernel_set(program_builder& builder);

  /// Adds `text` to a program, unless it is there. It defines a kernel for each of the `names`,
  /// with `suffix` appended, for which it has the macro NAMED.
  void add(program_builder& builder, std::initializer_list<std::string> names,
           const std::string& suffix, std::string_view text, bool has_atomics = false);

  bool empty() const noexcept { return kernels_.empty(); }

  /// Takes the kernels from that program.
  void load(const std::shared_ptr<const built_program>& program);

  const own_kernel& operator[](const std::string& name) const { return kernels_.at(name).kernel; }

  /// Launches a work item for each of the `items` on a GPU, and for each `run` of them on a CPU.
  void launch(job_plan& plan, const std::string& name, std::size_t items, std::size_t run,
              std::vector<argument> arguments) const;

  const bool for_gpu;

private:
  struct entry {
    bool has_atomics;
    own_kernel kernel{};
  };

  std::map<std::string, entry> kernels_;
};

/// Returns the work items in a group of a script's kernels.
std::size_t group_size_for(const program_builder& builder);

} // namespace compute::detail::script
