#pragma once

#include "language/arrays/host_arrays.hpp"

#include <functional>

/// Runs a script on arrays that are too large for a device, some rows at a time.
namespace compute::detail::lang {

using part_runner = std::function<std::vector<host_value>(std::span<const host_view>)>;

/// Prepares one pass over the rows. It gets the pass's graph and the bindings of its first part, of
/// which only those marked in `divided` change.
using pass_maker = std::function<part_runner(
    std::shared_ptr<const graph>, std::span<const host_view>, const std::vector<bool>& divided)>;

/// Returns the script's outputs, or nothing if it mixes the rows of the `divided` bindings. A value
/// that combines all rows takes a pass of its own, and later passes get it as a binding.
std::optional<std::vector<host_value>> run_in_parts(graph code, std::vector<host_view> bound,
                                                    std::vector<bool> divided,
                                                    std::size_t part_rows,
                                                    const pass_maker& make_pass);

} // namespace compute::detail::lang
