#pragma once

#include "actors/kernel/role_checks.hpp"
#include "actors/planner.hpp"

namespace compute::detail {

/// Launches a user's kernel, with arguments as its roles say.
class kernel_planner final : public planner, public merger {
public:
  /// Checks the roles, and gives `typed` the functions to evaluate.
  kernel_planner(const std::shared_ptr<const built_program>& program,
                 const kernel_description& kernel, message_adapter& typed);

  /// Makes `other` again from the same program in another context.
  kernel_planner(const std::shared_ptr<const built_program>& program, const kernel_planner& other);

  std::vector<output> plan(request_values& request, job_plan& plan) const override;

  /// The arguments are the kernel's, and then the local size.
  void plan_merged(job_plan& plan, std::size_t units,
                   std::vector<argument> arguments) const override;

  bool trims_outputs() const noexcept override;

  std::shared_ptr<const planner> renewed(manager_core& core) const override;

private:
  class request_planning;

  void bind(std::size_t index, message_adapter& typed);

  std::shared_ptr<kernel_object> kernel_;
  std::vector<role> roles_;
  rule range_;
  bool independent_;
  /// Whether it is, and a part of its range gives the same results.
  bool can_be_cut_ = false;
};

} // namespace compute::detail
