#pragma once

#include "language/arrays/measure.hpp"

namespace compute::detail::lang {

/// An array on the host, without gaps.
struct host_value {
  type stored = type::float64;
  shape lengths{};
  std::vector<std::byte> bytes{};
};

/// What a binding is on the host: an array, or a number as one without axes.
struct host_view {
  shape lengths{};
  std::span<const std::byte> bytes{};
  /// Those of a sparse matrix, whose bytes are as `csr_layout` says.
  std::size_t entries = 0;
};

/// Returns what `measure` needs of such bindings.
std::vector<bound_size> sizes_of(const graph& code, std::span<const host_view> bound);

/// Runs a script on the host, one node after the other, and returns its outputs. This is the
/// reference for the devices. Sums and products of reals are computed in `long double`.
std::vector<host_value> interpret(const graph& code, std::span<const host_view> bound);

} // namespace compute::detail::lang
