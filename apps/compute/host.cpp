#include "host.hpp"

#include "command.hpp"

#include "compute/internal/cluster/remote/network.hpp"

#include <sstream>

namespace compute::cli {

host::host(std::string selector, const std::vector<std::string>& options, network_options network)
    : selector_{std::move(selector)}, addresses_{std::move(network.nodes)} {
  const auto& [certificate, key, authority] = network.tls;
  const bool has_tls = !certificate.empty();
  if (has_tls == key.empty() || has_tls == authority.empty())
    throw usage_error{"TLS needs all of --tls-cert, --tls-key and --tls-ca"};
  try {
    for (const auto& address : addresses_)
      detail::parse_address(address);
  } catch (const detail::failure& error) {
    throw usage_error{std::string{"--node: "} + error.what()};
  }
  if (has_tls)
    value_of(setup_cluster(config_, network.tls));
  else if (network.listens || !addresses_.empty())
    setup_cluster(config_);
  else
    setup(config_);
  for (auto& option : options) {
    std::istringstream no_file;
    const auto name = option.substr(2, option.find('=') - 2);
    if (detail::options_of(config_).qualified_name_lookup(name) == nullptr ||
        detail::failed(config_.parse({option}, no_file)))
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
    manager_.emplace(system(), addresses_.empty() ? selector_ : "");
  return *manager_;
}

std::vector<node> host::nodes() {
  std::vector<pending<node>> connecting;
  connecting.reserve(addresses_.size());
  for (const auto& address : addresses_)
    connecting.push_back(connect(mgr().async(), address));
  std::vector<node> connected;
  connected.reserve(connecting.size());
  for (auto& next : connecting)
    connected.push_back(value_of(std::move(next)));
  return connected;
}

const device& host::chosen_on(const node& other) const {
  return selector_.empty() ? other.devices.at(other.default_device)
                           : detail::select_device(other.devices, selector_);
}

target host::where() {
  if (addresses_.empty())
    return {};
  std::vector<device> members;
  for (const auto& other : nodes()) {
    const auto& chosen = chosen_on(other);
    for (const auto& next : other.devices)
      if (selector_.empty() ? next.type == chosen.type : next.index == chosen.index)
        members.push_back(next);
  }
  return value_of(mgr().make_group(members));
}

} // namespace compute::cli
