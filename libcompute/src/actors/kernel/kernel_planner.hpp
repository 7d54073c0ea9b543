#pragma once

#include "actors/kernel/role_checks.hpp"
#include "actors/planner.hpp"

namespace compute::detail {

/// Launches a user's kernel, with arguments as its roles say.
class kernel_stage final : public stage {
public:
  /// Checks the roles, and gives `typed` the functions to evaluate.
  kernel_stage(const std::shared_ptr<const built_program>& program,
               const kernel_description& kernel, front& typed);

  /// Makes `other` again from the same program in another context.
  kernel_stage(const std::shared_ptr<const built_program>& program, const kernel_stage& other);

  std::vector<output> plan(request_values& request, work& plan) const override;

  bool trims_outputs() const noexcept override;

  std::shared_ptr<const stage> renewed(manager_core& core) const override;

private:
  class planner;

  void bind(std::size_t index, front& typed);

  std::shared_ptr<kernel_object> kernel_;
  std::vector<role> roles_;
  rule range_;
};

} // namespace compute::detail
