#pragma once

#include "compute/internal/cluster/remote/offering.hpp"

namespace compute::cli {

/// Registers each `NAME.cl` in a folder, with the manifests in `NAME.json`. Throws at the first
/// kernel that has none, or a wrong one.
void register_kernels(detail::offering& offered, const std::string& folder);

} // namespace compute::cli
