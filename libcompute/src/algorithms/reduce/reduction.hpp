#pragma once

#include "algorithms/operation_code.hpp"
#include "compute/algorithms/reduce.hpp"

namespace compute::detail {

/// OpenCL C that gives the elements of a reduction, so that they need not exist in memory.
struct element_code {
  struct parameter {
    /// Such as `global const float*` or `int`. A typedef would cost a second build.
    std::string type;
    std::string name;
  };

  /// The type of `expression`.
  element_type type;
  /// What the kernel gets besides its own parameters, whose names do not clash with these.
  std::vector<parameter> parameters;
  /// Element `i` of the row or column `line`, both `ulong`. It is evaluated once for each element.
  /// It may use the parameters, and set bits in `*status`, a private `uint`.
  std::string expression;
  /// What `expression` needs. Names that start with `compute_` are taken.
  std::string definitions{};
  build_options options{};
  /// If set, it gets the bitwise or of all status words, and throws a `failure` to fail the work.
  std::function<void(std::uint32_t)> verify{};
};

/// Reduces an array, or each row or column of a matrix, in passes. The order in which elements are
/// combined depends only on the length and the tuning, so arrays of one length merge as rows. See
/// reduce.cl.
class reduction {
public:
  /// Builds the kernels, which blocks. `builder` must not have been used.
  reduction(program_builder& builder, const operation& op, const element_code& elements,
            const element_type& result, reduce_scope scope = reduce_scope::array);

  /// Adds the steps that fill `results`, each from `length` elements. `arguments` are those of the
  /// element code's parameters.
  void add_passes(job_plan& plan, region results, std::size_t length,
                  std::vector<argument> arguments) const;

private:
  /// How one pass divides its work.
  struct division {
    std::size_t chunks;
    std::size_t groups;
    /// The binary logarithm of the work items that share a chunk.
    std::uint32_t shift;
  };

  division divide(std::size_t lines, std::size_t length) const;

  operation_code op_;
  std::size_t result_size_;
  std::function<void(std::uint32_t)> verify_;
  bool across_;
  /// The elements that one work item takes from a line, and the lines that it takes across.
  std::size_t item_length_ = 0;
  std::size_t item_lines_ = 1;
  own_kernel first_;
  own_kernel later_;
};

kernel_family reduce_family(const family_key& key);

} // namespace compute::detail
