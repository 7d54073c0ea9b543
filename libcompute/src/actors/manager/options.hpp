#pragma once

#include "support/settings.hpp"

#include <caf/fwd.hpp>

// The source file may be compiled with hidden visibility: see CMakeLists.txt.
#pragma GCC visibility push(default)

namespace compute::detail {

/// Declares the CAF options of the group `compute`.
void add_options(caf::actor_system_config& config);

bool has_options(const caf::actor_system_config& config);

settings read_settings(const caf::actor_system_config& config);

} // namespace compute::detail

#pragma GCC visibility pop
