#pragma once

#include "algorithms/matmul/multiplier.hpp"
#include "algorithms/script/kernels/line_kernels.hpp"

namespace compute::detail::script {

/// Returns how a product of a script is computed.
product_types types_of(const lang::graph& code, const fusion& fused, const stage& product);

/// The products of a script that have the same types. They share one set of kernels, which call the
/// function that finishes each product by its number.
class product_kernels {
public:
  /// Writes the functions that finish them.
  product_kernels(const lang::graph& code, fusion& fused, const program_builder& builder,
                  const product_types& given, source_parts& source);

  /// Adds `source` and the kernels to a program, builds it and returns it. That blocks.
  std::shared_ptr<const built_program> build(const lang::graph& code, program_builder builder,
                                             const source_parts& source);

  const product_types types;

  void plan(workspace& space, const stage& next) const;

private:
  struct finisher {
    std::size_t number;
    parameter_form form;
  };

  /// `first` and `lengths` give the part of the result that `job` computes.
  void multiply(workspace& space, const stage& next, product job, const lang::shape& first,
                const lang::shape& lengths) const;
  void select(workspace& space, const stage& next, product whole) const;

  /// The statements of FINISH and of FINISH_VALUE.
  std::string calls_;
  std::string value_calls_;
  /// By the product's node.
  std::map<node_id, finisher> finishers_;
  std::size_t pointers_ = 0;
  std::size_t numbers_ = 0;
  std::unique_ptr<const multiplier> kernels_;
};

} // namespace compute::detail::script
