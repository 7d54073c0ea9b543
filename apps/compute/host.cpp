#include "host.hpp"

#include "command.hpp"

#include <sstream>

namespace compute::cli {

host::host(std::string selector, std::vector<std::string> options)
    : selector_{std::move(selector)} {
  setup(config_);
  for (auto& option : options) {
    std::istringstream no_file;
    if (detail::failed(config_.parse({option}, no_file)) || !config_.remainder.empty())
      throw usage_error{option + " is not a valid setting"};
  }
}

caf::actor_system& host::system() {
  if (!system_)
    system_.emplace(config_);
  return *system_;
}

manager& host::mgr() {
  if (!manager_)
    manager_.emplace(system(), selector_);
  return *manager_;
}

} // namespace compute::cli
