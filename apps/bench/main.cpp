#include "bench.hpp"
#include "terminal/arguments.hpp"

#include "compute/std_vectors.hpp"

#include <caf/actor_system_config.hpp>

#include <cstdlib>
#include <map>

namespace compute::bench {

namespace {

void measure(std::vector<std::string> words) {
  terminal::arguments line{"compute-bench", "Times libcompute beside hand-written OpenCL.",
                           COMPUTE_VERSION};
  std::string filter;
  std::string selector;
  bool as_json = false;
  bool sweep = false;
  line.option("--filter", filter, "Run the rows whose name has this text");
  line.option("--device", selector, "An index, gpu, cpu or part of a name; or set COMPUTE_DEVICE");
  line.flag("--json", as_json, "Print a list of rows as JSON");
  line.flag("--sweep", sweep, "Add the rows that show rate against size, and latency against load");
  if (!line.parse(std::move(words)))
    return;

  caf::actor_system_config config;
  setup(config);
  caf::actor_system system{config};
  manager mgr{system, selector};
  report results{as_json};
  run on_device{system, mgr, value_of(mgr.default_device()), filter, sweep, results};
  std::multimap<int, const suite*> suites;
  for (const auto* next = suite::first; next != nullptr; next = next->next)
    suites.emplace(next->place, next);
  for (const auto& [place, next] : suites)
    next->measure(on_device);
  if (results.empty())
    throw terminal::usage_error{"no row on this device has '" + filter + "' in its name"};
  results.finish();
}

} // namespace

} // namespace compute::bench

int main(int argc, char** argv) {
  return compute::terminal::exit_status("compute-bench", compute::bench::measure, argc, argv);
}
