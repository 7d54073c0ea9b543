#pragma once

#include "engine/plan/job_plan.hpp"

/// What a launch must satisfy. Drivers abort or hang on some of this, so it is checked here.
namespace compute::detail {

/// Returns the range as the driver gets it: rounded up, and with the kernel's required local size.
nd_range fit_range(const kernel_object& kernel, nd_range range);

/// Checks local memory, constant memory, and slices that overlap.
void check_arguments(const kernel_object& kernel, std::span<const argument> arguments);

} // namespace compute::detail
