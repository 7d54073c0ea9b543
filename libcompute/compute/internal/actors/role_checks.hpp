#pragma once

#include "compute/actors/spawn_arguments.hpp"

/// What is checked once, at spawn. Each function throws a `failure`.
namespace compute::detail {

/// Checks that the device has the types that the roles name.
void check_device_support(const kernel_description& kernel, const device& info);

/// Checks the roles against the kernel's parameters.
void check_roles(std::span<const role> roles, const kernel_info& kernel);

} // namespace compute::detail
