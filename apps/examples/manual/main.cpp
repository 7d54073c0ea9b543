// Its argument is the address of a `compute serve --allow-source`.

#include "manual.hpp"

int main(int argc, char** argv) try {
  caf::actor_system_config config;
  compute::setup_cluster(config);
  manual::register_own_types();
  caf::actor_system system{config};
  const compute::manager mgr{system};
  caf::scoped_actor self{system};
  manual::kernels(mgr, self);
  manual::asking(mgr, self);
  manual::memory(mgr, self);
  manual::tensors(mgr);
  manual::streams(mgr, self);
  manual::expressions(mgr);
  manual::scripts(mgr);
  manual::algorithms(mgr);
  manual::sharing(mgr);
  manual::caf_publish(mgr, system);
  if (argc > 1)
    manual::cluster(mgr, argv[1]);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
