#pragma once

#include "compute/ask.hpp"
#include "compute/cluster/node.hpp"

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

namespace compute::cli {

/// Returns the value, or throws the error's text.
template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): moved from, unless T is void
T value_of(caf::expected<T> result) {
  if (!result)
    throw std::runtime_error{compute::to_string(result.error())};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

template <class T>
T value_of(pending<T> result) {
  return value_of(std::move(result).get());
}

/// What the command line says about other nodes.
struct network_options {
  /// Whether the command opens a port.
  bool listens = false;
  std::vector<std::string> nodes;
  tls_files tls;
};

/// What commands run on. The actor system and the manager start when first needed.
class host {
public:
  /// `options` are CAF's, as `--compute.cache-size=0`.
  host(std::string selector, const std::vector<std::string>& options, network_options network);

  const caf::actor_system_config& config() const noexcept { return config_; }

  /// Returns the words that give another run of the program the same device and settings.
  const std::vector<std::string>& settings() const noexcept { return settings_; }

  caf::actor_system& system();

  manager& mgr();

  /// Connects to the nodes that the command line names.
  std::vector<node> nodes();

  /// Returns the device of a node that the command line chooses.
  const device& chosen_on(const node& other) const;

  /// Returns where the command line says that actors should run. Of each node, that is the chosen
  /// device, or without a choice all of the same type as its default.
  target where();

  /// Sends operands to an actor that has an `operand_adapter`, and waits for its reply.
  caf::expected<std::vector<detail::operand>> ask_untyped(const caf::actor& receiver,
                                                          std::vector<detail::operand> request);

private:
  std::string selector_;
  std::vector<std::string> addresses_;
  std::vector<std::string> settings_;
  caf::actor_system_config config_;
  std::optional<caf::actor_system> system_;
  std::optional<manager> manager_;
};

} // namespace compute::cli
