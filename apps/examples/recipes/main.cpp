// Runs the recipe that its argument names. docs/recipes.md shows each with its output.

#include "recipes.hpp"

int main(int argc, char** argv) try {
  const std::map<std::string, void (*)(caf::actor_system&, const manager&)> recipes{
      {"model", serve_a_model},        {"solver", solve},
      {"neighbours", find_neighbours}, {"kernel", run_a_kernel},
      {"chunks", process_in_chunks},   {"latency", stay_responsive}};
  if (argc != 2 || !recipes.contains(argv[1]))
    throw std::runtime_error{"name one of model, solver, neighbours, kernel, chunks and latency"};

  caf::actor_system_config config;
  compute::setup(config);
  caf::actor_system system{config};
  const compute::manager mgr{system};
  recipes.at(argv[1])(system, mgr);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
