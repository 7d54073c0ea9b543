#include "actors/manager/options.hpp"

// The header's initializer must not run for a shared library whose user leaves the header out.
#define COMPUTE_DETAIL_DECLARE_ONLY
#include "compute/std_vectors.hpp"

namespace compute::detail {

bool enable_std_vectors() noexcept {
  register_std_vectors = register_types<caf::id_block::libcompute_vectors>;
  return true;
}

} // namespace compute::detail
