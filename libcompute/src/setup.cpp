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
  for (auto* const register_more : {detail::register_std_vectors, detail::register_float16})
    if (register_more != nullptr)
      register_more();
  detail::add_options(config);
}

} // namespace compute
