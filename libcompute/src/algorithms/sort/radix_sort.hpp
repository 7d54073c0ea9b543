#pragma once

#include "algorithms/program_builder.hpp"

namespace compute::detail {

kernel_family sort_family(const family_key& key);

/// The kernels of sort.cl, for one type of keys.
class radix_sort {
public:
  /// The keys or the values. They move from the input to `spare`, and then back and forth.
  struct array {
    region from;
    region spare;
    region sorted;
  };

  /// Builds the kernels, which blocks. `value_size` is zero if the keys have no values.
  radix_sort(program_builder& builder, const element_type& key, std::size_t value_size,
             bool is_descending);

  /// Sorts by so many of the keys' lowest bytes. It leaves each array's `from` at the result, which
  /// is `sorted` after an even number.
  void plan(job_plan& plan, std::span<array> arrays, std::size_t length, std::size_t bytes) const;

private:
  std::uint64_t flip_;
  bool for_gpu_;
  /// Whether the kernels are those of sort_board.cl.
  bool has_board_;
  std::size_t key_size_;
  /// A chunk is a multiple of this many keys.
  std::size_t tile_;
  std::size_t most_chunks_;
  own_kernel count_;
  own_kernel sum_;
  own_kernel scatter_;
};

} // namespace compute::detail
