#pragma once

#include "cluster/server/catalog.hpp"
#include "cluster/server/manifest.hpp"

namespace compute::detail {

/// Makes what runs a client's kernel, within `rules` if there are any. Only they can then
/// declare the kernel independent. It blocks and throws.
served_actor serve_kernel(const std::shared_ptr<const built_program>& program,
                          const wire::kernel_order& order, const client_terms& granted,
                          std::shared_ptr<const manifest> rules);

} // namespace compute::detail
