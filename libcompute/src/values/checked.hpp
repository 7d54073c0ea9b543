#pragma once

#include "compute/values/nd_range.hpp"

#include <cstddef>

/// Arithmetic on sizes that throws a `failure` where it would wrap around.
namespace compute::detail {

std::size_t checked_add(std::size_t x, std::size_t y);

std::size_t checked_multiply(std::size_t x, std::size_t y);

std::size_t checked_product(const dims& values);

/// Returns the least multiple of `unit` that is not below `value`.
std::size_t round_up(std::size_t value, std::size_t unit);

} // namespace compute::detail
