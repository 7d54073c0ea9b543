#pragma once

#include "algorithms/script/compiled_script.hpp"
#include "algorithms/script/script_roles.hpp"

namespace compute::detail::script {

/// Plans the requests of an `array_script`.
class script_planner final : public planner, public merger {
public:
  /// Builds the kernels, which blocks.
  script_planner(program_builder& builder, std::shared_ptr<const lang::graph> code, role_list roles,
                 std::string name = "script");

  std::vector<output> plan(request_values& request, job_plan& plan) const override;

  /// The arguments are the bindings, the outputs, and then the arrays' shapes for one row.
  void plan_merged(job_plan& plan, std::size_t units,
                   std::vector<argument> arguments) const override;

  std::string explain(request_values request) const;

  const std::vector<std::string>& notices() const noexcept { return compiled_.code->notices; }

private:
  std::vector<output> plan_request(request_values& request, job_plan& plan,
                                   std::vector<step_note>* notes) const;
  region place(job_plan& plan, operand value, const script_role& role,
               const lang::shape& lengths) const;
  void offer_merging(job_plan& plan, std::span<const lang::bound_size> bound,
                     const lang::measurement& sizes, const std::vector<bool>& divided,
                     std::span<const region> inputs, std::span<const region> outputs) const;

  role_list roles_;
  compiled_script compiled_;
};

} // namespace compute::detail::script
