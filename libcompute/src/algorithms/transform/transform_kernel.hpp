#pragma once

#include "algorithms/reduce/reduction.hpp"
#include "language/routine/generator.hpp"

namespace compute::detail {

/// A routine, built to give one result for each element. See transform.cl.
class transform_kernel {
public:
  /// Blocks. With `in_place`, the result may be one of the inputs.
  transform_kernel(program_builder& builder, const lang::routine& code, bool in_place);

  /// `arguments` are the inputs, the result, the count and the generated function's extras.
  void launch(job_plan& plan, std::size_t count, std::vector<argument> arguments) const;

  /// Returns the elements that the generated function takes at once.
  std::size_t lanes() const noexcept { return lanes_; }

private:
  own_kernel kernel_;
  std::size_t lanes_ = 1;
  /// The elements that one work item takes.
  std::size_t item_length_ = 1;
  /// Whether what is left over takes one work item for each element.
  bool spreads_rest_ = false;
};

/// A routine, built to give the reduction of its results without storing them.
class transform_reduction {
public:
  /// Blocks.
  transform_reduction(program_builder& builder, const lang::routine& code, const operation& op,
                      const element_type& result);

  /// Adds the steps that fill `results`, each from the next `count` elements. `arguments` are the
  /// inputs, the count and the generated function's extras.
  void add_passes(job_plan& plan, region results, std::size_t count,
                  std::vector<argument> arguments) const {
    passes_.add_passes(plan, results, divide_up(count, lanes_), std::move(arguments));
  }

private:
  /// The results that make one element of the reduction.
  std::size_t lanes_;
  reduction passes_;
};

} // namespace compute::detail
