#pragma once

#include "actors/kernel/role_checks.hpp"
#include "engine/plan/job_plan.hpp"

/// What follows from a kernel's being declared `independent`.
namespace compute::detail {

/// Throws if the roles show that the declaration cannot hold.
void check_independent_roles(std::span<const role> roles, const kernel_info& kernel);

/// Tells whether a program's text has `word`, or is not all known.
bool may_mention(const built_program& program, std::string_view word);

/// Tells whether its kernels use nothing that has another value in a part of their range.
bool ignores_range(const built_program& program);

/// Returns the value for an `element_count` role, or throws if its type is too narrow.
argument count_value(job_plan& plan, const element_type& type, std::size_t count);

/// One launch of such a kernel, whose range has one dimension and no offset.
struct independent_launch {
  /// Tells whether each of the request's arrays has the same bytes for each work item.
  bool divides() const;

  /// Returns the size of a work group where the range gives none and the library must.
  std::size_t group_size() const;

  /// Adds it to `plan`, with the counts set and the zeroed arrays zeroed. Its arrays must have room
  /// for the whole last work group.
  void add_to(job_plan& plan) const;

  /// Adds, for the checking mode, a launch as if between two parts of another request with the same
  /// values. Returns a function that, after the real launch, adds the comparison of the results.
  std::function<void()> add_trial(job_plan& plan) const;

  const std::shared_ptr<kernel_object>& kernel;
  std::span<const role> roles;
  std::size_t items;
  /// Zero if the range gives none.
  std::size_t local_size;
  std::vector<argument> arguments;
};

} // namespace compute::detail
