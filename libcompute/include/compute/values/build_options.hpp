#pragma once

#include <map>
#include <string>
#include <vector>

namespace compute {

/// How to compile a program. Each flag is named after the OpenCL option that it sets.
struct build_options {
  /// What becomes of the compiler's warnings.
  enum class warning_mode { normal, none, as_errors };

  /// Names and values, as after `#define`. A value may hold spaces and quotes.
  std::map<std::string, std::string> macros{};
  /// Where `#include` looks, in this order.
  std::vector<std::string> include_dirs{};
  /// The OpenCL C version, such as `1.2` or `3.0`. If empty, the driver's default.
  std::string language_version{};
  warning_mode warnings = warning_mode::normal;
  bool single_precision_constant = false;
  bool denorms_are_zero = false;
  bool fp32_correctly_rounded_divide_sqrt = false;
  bool opt_disable = false;
  bool mad_enable = false;
  bool no_signed_zeros = false;
  bool unsafe_math_optimizations = false;
  bool finite_math_only = false;
  bool fast_relaxed_math = false;
  /// Puts register and memory use into the log on NVIDIA. Other drivers never see it.
  bool nv_verbose = false;
  /// More options, split and quoted as in a shell. `-D` and `-I` count as the fields above.
  std::string raw{};
};

} // namespace compute
