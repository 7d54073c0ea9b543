#pragma once

#include "algorithms/tuning.hpp"

/// The tuning parameters of the matrix products.

namespace compute::detail {

/// Returns the elements in one vector register of a CPU.
std::size_t vector_lanes(const family_key& key);

kernel_family matmul_family(const family_key& key);

/// Matrix products on tensor cores, with one or three `products` for each.
kernel_family tensor_family(const family_key& key, std::size_t products);

} // namespace compute::detail
