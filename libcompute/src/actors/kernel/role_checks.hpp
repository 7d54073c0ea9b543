#pragma once

#include "compute/actors/spawn_arguments.hpp"
#include "compute/actors/value_form.hpp"

/// What is checked once, at spawn. Each function throws a `failure`.
namespace compute::detail {

struct kernel_object;

/// Checks that the device has the types that the roles name.
void check_device_support(const kernel_description& kernel, const device& info);

/// Checks the roles against the kernel's parameters.
void check_roles(std::span<const role> roles, const kernel_info& kernel);

/// If the role is a sampler, creates it for `kernel` and makes its handle the role's value.
void bind_sampler(role& given, kernel_object& kernel);

/// Returns the types of the requests and replies of a kernel.
actor_forms forms_of(std::span<const role> roles);

} // namespace compute::detail
