#pragma once

#include "compute/values/element.hpp"
#include "compute/values/nd_range.hpp"

#include <cstdint>
#include <string>
#include <vector>

namespace compute {

/// What a kernel's parameter takes: a value, a pointer into an address space, or an object.
enum class parameter_kind : std::uint8_t {
  value,
  global_pointer,
  constant_pointer,
  local_pointer,
  image_2d,
  image_3d,
  sampler,
  other, ///< Another object: a 1D image or an array of images, or one that no role can pass.
};

/// One parameter of a kernel.
struct parameter_info {
  std::string name;
  /// The type as the kernel spells it, without qualifiers and `*`.
  std::string type_name;
  parameter_kind kind = parameter_kind::value;
  /// The type of the value or of the elements pointed to, with typedefs resolved.
  element_type type;
  /// False for a `write_only` image.
  bool readable = true;
  /// False for `const` and `__constant` memory and for a `read_only` image.
  bool writable = true;
};

/// A kernel as built for one device.
struct kernel_info {
  std::string name;
  std::vector<parameter_info> parameters;
  /// The largest work group, as the driver reports it. NVIDIA's often runs larger ones.
  std::size_t max_group_size = 0;
  /// Work groups run best at a multiple of this size.
  std::size_t preferred_group_size = 0;
  /// The kernel's `reqd_work_group_size`, or empty.
  dims required_local_size;
  /// The bytes of local memory that the kernel declares itself.
  std::size_t local_memory = 0;
};

/// Returns the declaration, such as `global const float* input`.
std::string to_string(const parameter_info& parameter);

/// Returns the name with the parameter list.
std::string to_string(const kernel_info& kernel);

} // namespace compute
