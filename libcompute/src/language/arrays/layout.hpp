#pragma once

#include "language/arrays/measure.hpp"

namespace compute::detail::lang {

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

} // namespace compute::detail::lang
