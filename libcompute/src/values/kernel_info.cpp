#include "compute/values/kernel_info.hpp"

#include "values/parameter_types.hpp"

namespace compute {

std::string to_string(const parameter_info& parameter) {
  const auto pointer = [&](const std::string& space) {
    return space + parameter.type_name + "* " + parameter.name;
  };
  const auto plain = parameter.type_name + ' ' + parameter.name;
  switch (parameter.kind) {
  case parameter_kind::global_pointer:
    return pointer(parameter.writable ? "global " : "global const ");
  case parameter_kind::constant_pointer:
    return pointer("constant ");
  case parameter_kind::local_pointer:
    return pointer("local ");
  default:
    return (!detail::image_form_of(parameter) ? ""
            : !parameter.writable             ? "read_only "
            : parameter.readable              ? "read_write "
                                              : "write_only ") +
           plain;
  }
}

std::string to_string(const kernel_info& kernel) {
  std::string list;
  for (const auto& parameter : kernel.parameters)
    list += (list.empty() ? "" : ", ") + to_string(parameter);
  return kernel.name + '(' + list + ')';
}

} // namespace compute
