#include "compute/all.hpp"

#include "actors/manager/options.hpp"
#include "compute/sparse.hpp"
#include "compute/tensor.hpp"

namespace compute {

void setup(caf::actor_system_config& config) {
  detail::prepare_caf(config);
  detail::register_types<caf::id_block::libcompute_errors>();
  detail::register_types<caf::id_block::libcompute>();
  detail::register_types<caf::id_block::libcompute_matrices>();
  detail::register_types<caf::id_block::libcompute_tensors>();
  detail::register_types<caf::id_block::libcompute_sparse>();
  if (detail::register_std_vectors != nullptr)
    detail::register_std_vectors();
  detail::add_options(config);
}

} // namespace compute
