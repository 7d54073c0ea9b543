#pragma once

#include "cluster/network/network.hpp"

#include <caf/io/doorman.hpp>
#include <caf/io/scribe.hpp>

/// Opens CAF's sockets, with TLS if the actor system has it. Each function throws a `failure`.
namespace compute::detail {

/// Opens a port for a broker, and sets `address` to where it is.
caf::io::doorman_ptr open_port(caf::actor_system& system, host_and_port& address);

/// Connects to a server. With TLS, its certificate must name the host. It blocks.
caf::io::scribe_ptr open_connection(caf::actor_system& system, const host_and_port& address,
                                    std::chrono::nanoseconds timeout);

/// Prepares a new connection for chunks with small messages between them.
void tune_socket(const caf::io::connection_handle& handle);

/// Ends a connection without waiting for the peer to take what is unsent.
void sever(const caf::io::connection_handle& handle);

} // namespace compute::detail
