#pragma once

#include "language/arrays/graph.hpp"

namespace compute::detail::lang {

/// The lengths of an array's axes, the outermost first.
using shape = std::vector<std::size_t>;

/// Returns a Python tuple: `(3, 4)`, `(3,)` or `()`.
std::string to_string(const shape& lengths);

std::size_t count_of(const shape& lengths) noexcept;

/// What a binding is for one request: an array's shape, or a number in its stored type. A sparse
/// matrix has both, and the number counts its entries.
struct bound_size {
  shape lengths{};
  cell number{};
};

/// The indices that a selector takes from its axis: `start + i * step`.
struct index_run {
  std::int64_t start = 0;
  std::int64_t step = 0;
};

/// What is known of each node before anything runs.
struct measurement {
  std::vector<shape> shapes;
  /// The values of those that are known, and the entries of sparse matrices.
  std::vector<cell> numbers;
  /// For a view, one for each selector.
  std::vector<std::vector<index_run>> runs;
};

/// Finds all shapes, or throws an error that shows where they do not fit.
measurement measure(const graph& code, std::span<const bound_size> bound);

/// Where the elements of an array are, in elements from the start of its memory.
struct layout {
  /// Describes an array without gaps.
  static layout tight(const shape& lengths);

  /// Tells whether the elements follow each other in row-major order.
  bool is_tight(const shape& lengths) const noexcept;

  /// Returns the layout of the same elements, broadcast from `own` to `rank` axes.
  layout spread(const shape& own, std::size_t rank) const;

  /// Returns the layout of a view of it.
  layout viewed(const node& view, std::span<const index_run> runs) const;

  std::int64_t offset = 0;
  std::vector<std::int64_t> strides{};
};

/// Returns the layouts of a product's factors as matrices, with all of the product's batch axes.
/// Where a length is 1, the stride is 0.
std::pair<layout, layout> factor_layouts(const graph& code, const measurement& sizes,
                                         node_id product, const layout& left, const layout& right);

/// Throws the error for an index that is out of range. `place` is its flat position, or negative.
[[noreturn]] void throw_out_of_range(const graph& code, const measurement& sizes, std::size_t site,
                                     std::int64_t index, std::int64_t place);

} // namespace compute::detail::lang
