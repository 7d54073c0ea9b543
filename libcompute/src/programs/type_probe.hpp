#pragma once

#include "compute/values/kernel_info.hpp"
#include "driver/context.hpp"

#include <map>
#include <set>

namespace compute::detail {

/// What a name of a type stands for on the device.
struct probed_type {
  /// A built-in type, or a structure, which only has a size.
  element_type type{};
  /// What such a structure consists of, if it is an enum, a bool, an atomic or an array of numbers.
  element_type numbers{};
};

/// Drivers report only the names of types. So the program is built again with one more kernel,
/// which writes each type's size and the built-in type that it equals. Where that fails, it stays
/// unknown.
std::map<std::string, probed_type> probe_types(const std::set<std::string>& names,
                                               const driver::context& context,
                                               const std::string& text, const std::string& flags);

/// Does so for the typedefs and structs among the kernels' parameters.
void resolve_parameter_types(std::vector<kernel_info>& kernels, const driver::context& context,
                             const std::string& text, const std::string& flags);

} // namespace compute::detail
