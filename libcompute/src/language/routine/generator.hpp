#pragma once

#include "language/routine/opencl_dialect.hpp"

namespace compute::detail::lang {

/// The name of the generated function.
inline constexpr std::string_view element_function = "element";

/// What a generated function takes after its inputs.
struct extra_parameter {
  enum class kind : std::uint8_t {
    number, ///< A variable's first value, in its own type.
    array,
    length, ///< Of the array before it.
    status, ///< A `uint` that starts as zero, and is set at the step limit.
  };

  kind is;
  std::string type;
  std::string name;
  /// Its place among the routine's variables.
  std::size_t variable = 0;
};

std::vector<extra_parameter> extra_parameters(const routine& code);

/// Writes a routine that has a result as `element(inputs..., extras...)` in OpenCL C. Inputs and
/// result are as arrays store them. With 4, 8 or 16 lanes they are vectors, which allows no
/// branches.
std::string generate_function(const routine& code, std::size_t lanes = 1);

/// Writes only the function, under another name. The helpers that it calls are left in `dialect`.
/// A routine with checks also calls `checked_index`, which the caller must define.
std::string generate_function(const routine& code, opencl_dialect& dialect, std::string_view name);

/// Returns a whole program: the function, and a kernel `transform` with one work item an element.
std::string generate_kernel(const routine& code);

} // namespace compute::detail::lang
