#include "cluster/network/ports.hpp"

#include "cluster/network/io_compat.hpp"
#include "cluster/network/socket.hpp"

#include <caf/actor_system.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/io/network/doorman_impl.hpp>
#include <caf/io/network/interfaces.hpp>
#include <caf/io/network/stream_impl.hpp>
#include <caf/openssl/manager.hpp>

#include <fmt/core.h>

#include <charconv>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

namespace compute::detail {

namespace {

namespace net = caf::io::network;

net::default_multiplexer& multiplexer_of(caf::actor_system& system) {
  return dynamic_cast<net::default_multiplexer&>(system.middleman().backend());
}

/// Tells whether connections are encrypted and both sides show certificates.
bool has_tls(caf::actor_system& system) {
  return system.has_openssl_manager() && system.openssl_manager().authentication_enabled();
}

/// CAF's OpenSSL module keeps its own scribe for its BASP broker.
class tls_scribe final : public caf::io::scribe {
public:
  tls_scribe(net::default_multiplexer& loop, owned_socket socket, tls_session session)
      : scribe{net::conn_hdl_from_socket(socket.fd())}, stream_{loop, socket.release(),
                                                                std::move(session)} {}

  void configure_read(caf::io::receive_policy::config config) override {
    stream_.configure_read(config);
    if (!std::exchange(started_, true))
      stream_.start(this);
  }

  void graceful_shutdown() override {
    stream_.graceful_shutdown();
    detach(&stream_.backend(), false);
  }

  // clang-format off
  void ack_writes(bool enable) override { stream_.ack_writes(enable); }
  socket_buffer& wr_buf() override { return stream_.wr_buf(); }
  socket_buffer& rd_buf() override { return stream_.rd_buf(); }
  void flush() override { stream_.flush(this); }
  std::string addr() const override { return {}; }
  std::uint16_t port() const override { return 0; }
  void add_to_loop() override { stream_.activate(this); }
  void remove_from_loop() override { stream_.passivate(); }
  // clang-format on

private:
  bool started_ = false;
  net::stream_impl<tls_session> stream_;
};

class tls_doorman final : public net::doorman_impl {
public:
  using doorman_impl::doorman_impl;

  bool new_connection() override {
    owned_socket socket{acceptor_.accepted_socket()};
    if (detached())
      return false;
    auto& loop = acceptor_.backend();
    caf::io::scribe_ptr added;
    try {
      auto session = tls_session::accept(tls_settings_of(parent()->system().config()), socket.fd());
      added = caf::make_counted<tls_scribe>(loop, std::move(socket), std::move(session));
    } catch (const failure&) {
      return true; // The certificates are gone.
    }
    const auto handle = added->hdl();
    parent()->add_scribe(std::move(added));
    return doorman::new_connection(&loop, handle);
  }
};

} // namespace

host_and_port parse_address(std::string_view text) {
  const auto colon = std::min(text.rfind(':'), text.size());
  auto host = text.substr(0, colon);
  const auto digits = text.substr(std::min(colon + 1, text.size()));
  const bool in_brackets = host.starts_with('[') && host.ends_with(']');
  if (in_brackets)
    host = host.substr(1, host.size() - 2);
  std::uint16_t port = 0;
  const auto* const end = digits.data() + digits.size();
  if (host.empty() || (!in_brackets && host.find(':') != std::string_view::npos) ||
      std::from_chars(digits.data(), end, port).ptr != end || port == 0)
    throw failure{errc::invalid_argument,
                  fmt::format("'{}' is not HOST:PORT with a port from 1 to 65535", text)};
  return {std::string{host}, port};
}

std::string to_string(const host_and_port& address) {
  const bool is_ipv6 = address.host.find(':') != std::string::npos;
  return (is_ipv6 ? '[' + address.host + ']' : address.host) + ':' + std::to_string(address.port);
}

void load_network_modules(caf::actor_system_config& config, const tls_files* tls) {
  if (tls != nullptr)
    make_tls_context({tls->certificate, tls->key, tls->authority});
  register_io_types();
  config.load<caf::io::middleman>();
  if (tls == nullptr)
    return;
  config.load<caf::openssl::manager>();
  configure_tls(config, *tls);
}

caf::io::doorman_ptr open_port(caf::actor_system& system, host_and_port& address) {
  // The name is resolved once, so that the address that is checked is the one that is opened.
  const auto found = address.host.empty()
                         ? decltype(net::interfaces::server_address(0, ""))()
                         : net::interfaces::server_address(0, address.host.c_str());
  if (found.empty())
    throw failure{errc::invalid_argument,
                  fmt::format("'{}' is not an address of this machine", address.host)};
  const auto ipv4 = std::find_if(found.begin(), found.end(),
                                 [](const auto& x) { return x.second == net::protocol::ipv4; });
  address.host = (ipv4 != found.end() ? *ipv4 : found.front()).first;
  const bool tls = has_tls(system);
  if (!tls && !address.host.starts_with("127.") && address.host != "::1")
    throw failure{errc::not_permitted,
                  fmt::format("{} is not a loopback address, so it needs TLS with a certificate, "
                              "its key, and the authority that signs the clients' certificates",
                              address.host)};
  const auto opened = net::new_tcp_acceptor_impl(address.port, address.host.c_str(), true);
  if (!opened)
    throw failure{errc::unreachable,
                  fmt::format("cannot listen on {}: the port is in use or not allowed, or the "
                              "address is not this machine's",
                              to_string(address))};
  auto& loop = multiplexer_of(system);
  auto doorman = tls ? caf::io::doorman_ptr{caf::make_counted<tls_doorman>(loop, *opened)}
                     : loop.new_doorman(*opened);
  address.port = doorman->port();
  return doorman;
}

caf::io::scribe_ptr open_connection(caf::actor_system& system, const host_and_port& address,
                                    std::chrono::nanoseconds timeout) {
  auto socket = connect_within(address, timeout);
  auto& loop = multiplexer_of(system);
  if (!has_tls(system))
    return loop.new_scribe(socket.release());
  auto session =
      tls_session::connect(tls_settings_of(system.config()), socket.fd(), address.host, timeout);
  return caf::make_counted<tls_scribe>(loop, std::move(socket), std::move(session));
}

void tune_socket([[maybe_unused]] const caf::io::connection_handle& handle) {
#ifdef TCP_NOTSENT_LOWAT
  // What waits in the kernel cannot be passed by a small message.
  const int unsent = 512 << 10;
  ::setsockopt(static_cast<int>(handle.id()), IPPROTO_TCP, TCP_NOTSENT_LOWAT, &unsent,
               sizeof unsent);
#endif
}

void sever(const caf::io::connection_handle& handle) {
  ::shutdown(static_cast<int>(handle.id()), SHUT_RDWR);
}

} // namespace compute::detail
