#pragma once

#include "cluster/server/catalog.hpp"

#include <iosfwd>

namespace compute::cli {

/// Returns the manifests in a file by their kernels' names. Throws if it is malformed.
std::map<std::string, detail::manifest_text> read_manifests(std::istream& file);

/// Registers each `NAME.cl` in a folder, with the manifests in `NAME.json`. Throws at the first
/// kernel that has none, or a wrong one.
void register_kernels(detail::catalog& offered, const std::string& folder);

} // namespace compute::cli
