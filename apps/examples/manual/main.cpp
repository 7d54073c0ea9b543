// Its argument is the address of a `compute serve --allow-source`.

#include "manual.hpp"

int main(int argc, char** argv) try {
  caf::actor_system_config config;
  compute::setup_cluster(config);
  manual::register_own_types();
  caf::actor_system system{config};
  const compute::manager mgr{system};
  caf::scoped_actor self{system};
  for (const auto page :
       {manual::kernels, manual::memory, manual::tensors, manual::streams, manual::expressions,
        manual::scripts, manual::algorithms, manual::sharing})
    page(mgr, self);
  if (argc > 1)
    manual::cluster(mgr, self, argv[1]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
