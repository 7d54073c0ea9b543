#pragma once

#include "run/run_parameters.hpp"

#include "compute/values/sampler.hpp"

#include <optional>

namespace compute::cli {

/// One ARG of `compute run`.
struct run_argument {
  enum class kind : std::uint8_t { in, out, inout, local, scratch, sampler, value, count, null };

  kind is = kind::value;
  /// The file to read, or the text of a value.
  std::string input{};
  /// The file to write, or `-`.
  std::string output{};
  std::optional<std::size_t> count{};
  compute::sampler sampling{};
  /// Whether the input is all of a file's bytes.
  bool is_raw = false;
};

/// Reads one ARG for each of the kernel's parameters. Throws a `usage_error` that shows them side
/// by side if they do not fit.
std::vector<run_argument> parse_run_arguments(const std::vector<std::string>& words,
                                              const kernel_info& kernel,
                                              std::span<const run_parameter> parameters);

/// Reads sizes such as `4,4`. Empty text gives none.
dims parse_dims(const std::string& text, const std::string& option);

} // namespace compute::cli
