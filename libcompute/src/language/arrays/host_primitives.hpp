#pragma once

#include "language/arrays/host_arrays.hpp"

#include <cmath>

namespace compute::detail::lang {

/// Tells whether `x` comes before `y` in a sort, in which NaN is last.
inline bool sorts_before(cell x, cell y, bool descending) {
  if (std::isnan(x.real) || std::isnan(y.real))
    return !std::isnan(x.real);
  const auto& [low, high] = descending ? std::pair{y, x} : std::pair{x, y};
  return low.real < high.real || low.whole < high.whole;
}

/// Adds or multiplies numbers of any type. Integers wrap around.
struct accumulator {
  void add(cell x) {
    whole += static_cast<std::uint64_t>(x.whole);
    real += x.real;
  }

  void add_product(cell x, cell y) {
    whole += static_cast<std::uint64_t>(x.whole) * static_cast<std::uint64_t>(y.whole);
    real += static_cast<long double>(x.real) * y.real;
  }

  cell value() const { return {static_cast<std::int64_t>(whole), static_cast<double>(real)}; }

  std::uint64_t whole = 0;
  long double real = 0;
};

/// Returns Philox 4x32-10 of a counter and a key.
std::array<std::uint32_t, 4> philox(std::array<std::uint32_t, 4> counter,
                                    std::array<std::uint32_t, 2> key) noexcept;

/// Returns one element of a `random` node.
double random_number(const node& own, std::uint64_t seed, std::uint64_t index) noexcept;

/// Computes a node from `top_k` on, from operands without gaps. For a `top_k`, the values follow
/// the indices.
std::vector<cell> run_primitive(const graph& code, const measurement& sizes, node_id id,
                                std::span<const std::byte* const> operands);

} // namespace compute::detail::lang
