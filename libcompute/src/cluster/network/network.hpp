#pragma once

#include "actors/task_queue.hpp"
#include "cluster/network/connection.hpp"

#include <caf/fwd.hpp>

#include <memory>
#include <string>

namespace compute {
struct tls_files;
} // namespace compute

namespace compute::detail {

class manager_core;

struct host_and_port {
  std::string host;
  std::uint16_t port = 0;
};

/// Reads `HOST:PORT`, where an IPv6 host is in brackets. Throws a `failure`.
host_and_port parse_address(std::string_view text);

std::string to_string(const host_and_port& address);

/// Loads CAF's I/O module, and with `tls` its OpenSSL module.
void load_network_modules(caf::actor_system_config& config, const tls_files* tls);

/// Connections to other nodes, in a broker of CAF's I/O module that ends with the manager.
///
/// They carry frames of CAF's protocol, BASP: handshakes, heartbeats and direct messages. CAF's own
/// BASP broker never sees them, because it would let a peer reach any registered actor, spawn
/// actors, relay to other nodes, and have any length allocated.
class network {
public:
  /// `on_tick` is called on the network's thread. A peer that is silent for `timeout` is dropped.
  network(manager_core& core, std::chrono::nanoseconds timeout, std::function<void()> on_tick);

  network(const network&) = delete;
  network& operator=(const network&) = delete;

  /// Drops all connections, and waits until their endpoints have heard of it.
  ~network();

  /// Runs functions on the network's thread.
  const std::shared_ptr<task_queue>& queue() const noexcept;

  /// Opens a port and returns where it is. `accept` gives the endpoint of each connection, or null
  /// to refuse it. Throws, also for an address other than loopback without TLS.
  host_and_port listen(const host_and_port& address,
                       std::function<std::shared_ptr<endpoint>()> accept);

  void stop_listening();

  /// Connects, or throws. It blocks for at most twice the timeout.
  void dial(const host_and_port& address, std::shared_ptr<endpoint> user);

private:
  struct state;

  std::shared_ptr<state> state_;
};

} // namespace compute::detail
