#pragma once

#include "load.hpp"
#include "run/run_data.hpp"

namespace compute::cli {

/// The arrays and pictures of `compute run` as one request and its answer, both on the host.
class run_request {
public:
  /// Adds an `in`, `out`, `inout` or `scratch`, and returns its role.
  detail::role add(host& on, const run_argument& given, run_data data);

  const std::vector<detail::operand>& values() const noexcept { return values_; }

  /// Writes each value of an answer to its output.
  void save(const std::vector<detail::operand>& answer) const;

private:
  std::vector<detail::operand> values_;
  /// The file and the layout of each value of the answer.
  std::vector<std::pair<std::string, run_data>> outputs_;
};

} // namespace compute::cli
