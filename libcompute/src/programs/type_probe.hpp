#pragma once

#include "compute/values/kernel_info.hpp"
#include "driver/context.hpp"

namespace compute::detail {

/// Finds out what the typedefs and structs among the kernels' parameters are on the device.
///
/// Drivers report only their names. So the program is built again with one more kernel, which
/// writes each type's size and the built-in type that it equals. If that fails, they stay unknown.
void resolve_parameter_types(std::vector<kernel_info>& kernels, const driver::context& context,
                             const std::string& text, const std::string& flags);

} // namespace compute::detail
