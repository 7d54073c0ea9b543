#pragma once

#include "compute/actors/manager.hpp"

namespace compute {

/// What a node needs for TLS. All three are paths of PEM files.
struct tls_files {
  /// This node's certificate.
  std::string certificate;
  /// The certificate's private key, not encrypted.
  std::string key;
  /// The authority that has signed the certificates of the other nodes.
  std::string authority;
};

/// Does what `setup` does, and loads CAF's I/O module. Such a node listens on loopback only.
void setup_cluster(caf::actor_system_config& config);

/// Also loads CAF's OpenSSL module. All connections then use TLS, and both sides must show a
/// certificate. Fails if a file cannot be used.
[[nodiscard]] caf::expected<void> setup_cluster(caf::actor_system_config& config,
                                                const tls_files& tls);

/// Another process that runs `compute serve`. As a target, it stands for its default device.
struct node {
  /// Each is a target, and can join a group.
  std::vector<device> devices;
  /// An index into `devices`.
  std::size_t default_device = 0;
  /// Whether it builds its clients' own source.
  bool allows_source = false;

  operator target() const { return devices.at(default_device); }
};

namespace detail {

task connect_task(std::string address);

} // namespace detail

/// Connects to `HOST:PORT`. The manager keeps the connection, and renews it after a loss.
template <template <class> class Result>
Result<node> connect(const basic_manager<Result>& mgr, std::string address) {
  return detail::run_task<Result, node>(
      *detail::access::state(mgr), detail::connect_task(std::move(address)),
      [](std::any&& found) { return std::any_cast<node>(std::move(found)); });
}

} // namespace compute
