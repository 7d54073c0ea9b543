#pragma once

#include "language/routine/routine.hpp"

// What each operation means. The generated code must agree with this.

namespace compute::detail::lang {

/// Applies an instruction that has operands and is no `element` to `count` values of each.
void execute(const instruction& step, const std::array<const cell*, 3>& operands, cell* results,
             std::size_t count) noexcept;

cell convert(cell value, type from, type to) noexcept;

/// Reads `count` values from an array.
void load(type stored, const std::byte* from, cell* to, std::size_t count) noexcept;

void store(type stored, const cell* from, std::byte* to, std::size_t count) noexcept;

/// Reads one value, and converts it.
cell load_as(type wanted, type stored, const std::byte* from) noexcept;

} // namespace compute::detail::lang
