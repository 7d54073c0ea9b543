#pragma once

#include "algorithms/script/trace.hpp"

namespace compute::detail::script {

/// A kernel's arguments may take 1024 bytes on any device. One value's may take this many words.
inline constexpr std::size_t most_words_of_one = 72;

/// Decides which nodes get memory of their own. All others are computed wherever they are needed.
std::vector<bool> choose_stored(const lang::graph& code);

/// Tells whether a node is computed by kernels of its own, from operands in memory.
inline bool stands_apart(const node& own) noexcept {
  return own.kind >= node_kind::reshape;
}

/// Returns the node in memory of which `id` is a view.
node_id base_of(const lang::graph& code, const std::vector<bool>& in_memory, node_id id);

} // namespace compute::detail::script
