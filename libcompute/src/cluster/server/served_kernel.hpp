#pragma once

#include "cluster/server/catalog.hpp"
#include "cluster/server/manifest.hpp"

namespace compute::detail {

/// Makes what runs a client's kernel, within `rules` if there are any. It blocks and throws.
served_actor serve_kernel(const std::shared_ptr<const built_program>& program,
                          const wire::kernel_order& order, std::shared_ptr<const manifest> rules);

} // namespace compute::detail
