#include "actors/manager/options.hpp"

// The header's initializer must not run for a shared library whose user leaves the header out.
#define COMPUTE_DETAIL_DECLARE_ONLY
#include "compute/float16.hpp"

namespace compute::detail {

bool enable_float16() noexcept {
  register_float16 = register_types<caf::id_block::libcompute_float16>;
  return true;
}

} // namespace compute::detail
