#include "host.hpp"

#include "command.hpp"

#include "cluster/network/network.hpp"

#include <caf/scoped_actor.hpp>

#include <algorithm>
#include <sstream>

namespace compute::cli {

namespace {

/// Applies `--NAME=VALUE`, or `--NAME` for a flag. Returns false if either is not valid.
bool apply_setting(caf::actor_system_config& config, const std::string& option) {
  const auto end = std::min(option.find('='), option.size());
  const auto name = option.substr(2, end - 2);
  const auto* const known = detail::options_of(config).qualified_name_lookup(name);
  if (known == nullptr)
    return false;
  // CAF 0.17's parser takes no value for a flag.
  if (const auto value = option.substr(end); known->is_flag() && !value.empty()) {
    config.set(name, value == "=true");
    return value == "=true" || value == "=false";
  }
  std::istringstream no_file;
  return !detail::failed(config.parse({option}, no_file));
}

} // namespace

host::host(std::string selector, const std::vector<std::string>& options, network_options network)
    : selector_{std::move(selector)}, addresses_{std::move(network.nodes)}, settings_{options} {
  if (!selector_.empty())
    settings_.push_back("--device=" + selector_);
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
  for (const auto& option : options)
    if (!apply_setting(config_, option))
      throw usage_error{option + " is not a valid setting"};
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

caf::expected<std::vector<detail::operand>>
host::ask_untyped(const caf::actor& receiver, std::vector<detail::operand> request) {
  using message = detail::operand_message;
  caf::scoped_actor self{system()};
  caf::expected<std::vector<detail::operand>> result{std::vector<detail::operand>{}};
  detail::request(self, receiver, message{std::move(request)})
      .receive([&](message& reply) { result = std::move(reply.values); },
               [&](caf::error& error) { result = std::move(error); });
  return result;
}

} // namespace compute::cli
