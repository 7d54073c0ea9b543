#pragma once

#include "language/arrays/measure.hpp"

/// Finds out whether a script treats the rows of some inputs independently. A row is one index of
/// the first axis.
namespace compute::detail::lang {

/// How a value depends on those rows.
struct row_use {
  /// The axis along which it has one part for each row, if it has.
  std::optional<std::size_t> axis{};
  /// Whether it combines all rows, in a way that can be done part by part.
  bool is_total = false;
  /// The most totals that come one after the other on the way to it, itself included.
  std::size_t depth = 0;
};

/// Returns that for each node, or nothing if a value mixes the rows in any other way. `divided`
/// marks the bindings whose rows are meant. They must have equally many.
std::optional<std::vector<row_use>> find_row_uses(const graph& code, const measurement& sizes,
                                                  const std::vector<bool>& divided);

/// Tells whether each output's rows follow from the same rows of the inputs alone.
bool has_independent_rows(const graph& code, std::span<const row_use> uses);

} // namespace compute::detail::lang
