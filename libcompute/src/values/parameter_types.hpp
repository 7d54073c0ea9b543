#pragma once

#include "compute/values/element.hpp"

namespace compute::detail {

/// Tells whether a build can have reported `type` for a kernel's parameter. Code that uses such a
/// type divides by its lanes and trusts its size, so one from a file or a peer must pass this.
inline bool is_parameter_type(const element_type& type) {
  if (type.kind == element_kind::unknown)
    return type == element_type{};
  if (type.kind == element_kind::raw)
    return type == element_type_of<std::byte>;
  if (type.kind == element_kind::structure)
    return type.size > 0 && type.lanes == 1;
  return type.lanes > 0 && parse_element_type(to_string(type)) == type;
}

} // namespace compute::detail
