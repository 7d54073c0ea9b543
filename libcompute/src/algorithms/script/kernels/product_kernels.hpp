#pragma once

#include "algorithms/matmul/multiplier.hpp"
#include "algorithms/script/kernels/line_kernels.hpp"

namespace compute::detail::script {

/// The products of one type in a script. They share one set of kernels, which call the function
/// that finishes each product by its number.
class product_kernels {
public:
  /// Writes the functions that finish them.
  product_kernels(const lang::graph& code, fusion& fused, const program_builder& builder,
                  expr::type of, source_parts& source);

  /// Adds `source` and the kernels to a program, and builds it. That blocks.
  void build(const lang::graph& code, program_builder& builder, const source_parts& source);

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

  expr::type type_;
  /// The statements of FINISH.
  std::string calls_;
  /// By the product's node.
  std::map<node_id, finisher> finishers_;
  std::size_t pointers_ = 0;
  std::size_t numbers_ = 0;
  std::unique_ptr<const multiplier> kernels_;
};

} // namespace compute::detail::script
