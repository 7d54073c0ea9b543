#pragma once

#include "algorithms/program_builder.hpp"
#include "compute/algorithms/operation.hpp"

namespace compute::detail {

/// An operation, checked against the types that it works on. See operation.cl.
class operation_code {
public:
  /// Throws unless `op` can make a `result` of elements of the type `input`.
  operation_code(operation op, const element_type& input, const element_type& result);

  /// Throws as the constructor does.
  static void check(const operation& op, const element_type& input, const element_type& result) {
    [[maybe_unused]] const operation_code checked{op, input, result};
  }

  void add_to(program_builder& builder) const;

  /// Tells whether there is a result for no elements.
  bool has_identity() const noexcept;

  bool commutes() const noexcept { return op_.built_in.has_value(); }

  bool finds_index() const noexcept;

  /// Returns room enough for one of the values that kernels combine.
  std::size_t accumulator_size() const noexcept;

  /// Returns words for errors, such as `min`.
  std::string name() const;

private:
  operation op_;
  /// What elements are converted to.
  element_type value_;
  element_type result_;
};

} // namespace compute::detail
