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

/// Throws the error for an index that is out of range. `place` is its flat position, or negative.
[[noreturn]] void throw_out_of_range(const graph& code, const measurement& sizes, std::size_t site,
                                     std::int64_t index, std::int64_t place);

} // namespace compute::detail::lang
