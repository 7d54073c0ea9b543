#include "compute/all.hpp"

// The headers' initializers must not run for a shared library whose user leaves those headers out.
#define COMPUTE_DETAIL_DECLARE_ONLY
#include "actors/manager/options.hpp"
#include "compute/complex.hpp"
#include "compute/float16.hpp"
#include "compute/sparse.hpp"
#include "compute/std_vectors.hpp"

#include <caf/actor_system_config.hpp>

namespace compute {

namespace {

bool& is_enabled(detail::optional_types block) noexcept {
  static std::array<bool, 3> flags{};
  return flags[static_cast<std::size_t>(block)];
}

} // namespace

bool detail::enable_types(optional_types block) noexcept {
  return is_enabled(block) = true;
}

void setup(caf::actor_system_config& config) {
  using detail::optional_types;
  using detail::register_types;
  namespace ids = caf::id_block;
  detail::prepare_caf(config);
  register_types<ids::libcompute>(config);
  register_types<ids::libcompute_matrices>(config);
  register_types<ids::libcompute_tensors>(config);
  register_types<ids::libcompute_sparse>(config);
  if (is_enabled(optional_types::std_vectors))
    register_types<ids::libcompute_vectors>(config);
  if (is_enabled(optional_types::float16))
    register_types<ids::libcompute_float16>(config);
  if (is_enabled(optional_types::complex))
    register_types<ids::libcompute_complex>(config);
  detail::add_options(config);
}

} // namespace compute
