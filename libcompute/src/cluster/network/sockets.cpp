#include "cluster/network/sockets.hpp"

#include "cluster/network/io_compat.hpp"

#include <caf/actor_system.hpp>
#include <caf/io/network/default_multiplexer.hpp>
#include <caf/io/network/doorman_impl.hpp>
#include <caf/io/network/interfaces.hpp>
#include <caf/io/network/stream_impl.hpp>
#include <caf/openssl/manager.hpp>
#include <caf/openssl/session.hpp>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <charconv>
#include <future>

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

namespace compute::detail {

namespace {

namespace net = caf::io::network;

/// Closes a socket unless CAF has taken it.
struct owned_socket {
  explicit owned_socket(net::native_socket opened) : fd{opened} {}

  owned_socket(owned_socket&& other) noexcept : fd{other.release()} {}

  ~owned_socket() {
    if (fd != net::invalid_native_socket)
      ::close(fd);
  }

  net::native_socket release() noexcept { return std::exchange(fd, net::invalid_native_socket); }

  net::native_socket fd;
};

net::default_multiplexer& multiplexer_of(caf::actor_system& system) {
  return dynamic_cast<net::default_multiplexer&>(system.middleman().backend());
}

/// Tells whether connections are encrypted and both sides show certificates.
bool has_tls(caf::actor_system& system) {
  return system.has_openssl_manager() && system.openssl_manager().authentication_enabled();
}

/// Lets a stream use one of CAF's TLS sessions. OpenSSL keeps errors for each thread, and CAF 0.17
/// leaves them there, so that one client's garbage would fail the next client's read.
struct tls_policy {
  explicit tls_policy(caf::openssl::session_ptr started) : session{std::move(started)} {}

  net::rw_state read_some(std::size_t& done, net::native_socket fd, void* to, std::size_t size) {
    ERR_clear_error();
    return session->read_some(done, fd, to, size);
  }

  net::rw_state write_some(std::size_t& done, net::native_socket fd, const void* from,
                           std::size_t size) {
    ERR_clear_error();
    return session->write_some(done, fd, from, size);
  }

  bool must_read_more(net::native_socket fd, std::size_t threshold) {
    return session->must_read_more(fd, threshold);
  }

  caf::openssl::session_ptr session;
};

/// CAF's OpenSSL module keeps its own scribe for its BASP broker.
class tls_scribe final : public caf::io::scribe {
public:
  tls_scribe(net::default_multiplexer& loop, owned_socket socket, caf::openssl::session_ptr session)
      : scribe{net::conn_hdl_from_socket(socket.fd)}, stream_{loop, socket.release(),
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
  net::stream_impl<tls_policy> stream_;
};

class tls_doorman final : public net::doorman_impl {
public:
  using doorman_impl::doorman_impl;

  bool new_connection() override {
    owned_socket socket{acceptor_.accepted_socket()};
    if (detached())
      return false;
    net::nonblocking(socket.fd, true);
    caf::openssl::session_ptr session;
    try {
      session = caf::openssl::make_session(parent()->system(), socket.fd, true);
    } catch (const std::exception&) {
      // CAF reads the certificates for each connection, and they may be gone.
    }
    if (!session)
      return true;
    auto& loop = acceptor_.backend();
    auto added = caf::make_counted<tls_scribe>(loop, std::move(socket), std::move(session));
    const auto handle = added->hdl();
    parent()->add_scribe(std::move(added));
    return doorman::new_connection(&loop, handle);
  }
};

thread_local SSL* newest_tls = nullptr;

/// CAF neither checks a server's name nor shows its OpenSSL object. OpenSSL announces each new one.
SSL*& watch_for_tls() {
  [[maybe_unused]] static const int index = SSL_get_ex_new_index(
      0, nullptr,
      [](void* created, void*, CRYPTO_EX_DATA*, int, long, void*) {
        newest_tls = static_cast<SSL*>(created);
      },
      nullptr, nullptr);
  return newest_tls = nullptr;
}

[[noreturn]] void refuse_server(const std::string& reason) {
  throw failure{errc::not_permitted, "the server is not trusted: " + reason};
}

void check_server(SSL* tls, const std::string& host) {
  if (const auto verdict = SSL_get_verify_result(tls); verdict != X509_V_OK)
    refuse_server(X509_verify_cert_error_string(verdict));
  if (SSL_is_init_finished(tls) == 0)
    throw failure{errc::unreachable, "the TLS handshake was not completed"};
  const std::unique_ptr<X509, void (*)(X509*)> shown{SSL_get_peer_certificate(tls), X509_free};
  if (!shown || (X509_check_ip_asc(shown.get(), host.c_str(), 0) != 1 &&
                 X509_check_host(shown.get(), host.data(), host.size(), 0, nullptr) != 1))
    refuse_server("its certificate is not for " + host);
}

caf::openssl::session_ptr start_tls(caf::actor_system& system, net::native_socket fd,
                                    const std::string& host, std::chrono::nanoseconds timeout) {
  const timeval limit{std::chrono::ceil<std::chrono::seconds>(timeout).count(), 0};
  for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
    ::setsockopt(fd, SOL_SOCKET, option, &limit, sizeof limit);
  auto*& tls = watch_for_tls();
  auto session = std::make_unique<caf::openssl::session>(system);
  if (!session->init() || tls == nullptr)
    throw failure{errc::unreachable, "TLS could not be started"};
  session->try_connect(fd);
  check_server(tls, host);
  return session;
}

/// CAF's call has no timeout, so it runs on a thread that can be left behind.
owned_socket connect_within(const host_and_port& address, std::chrono::nanoseconds timeout) {
  std::packaged_task<owned_socket()> attempt{[address] {
    const auto opened = net::new_tcp_connection(address.host, address.port);
    return owned_socket{opened ? *opened : net::invalid_native_socket};
  }};
  auto result = attempt.get_future();
  std::thread{std::move(attempt)}.detach();
  if (result.wait_for(timeout) != std::future_status::ready)
    throw failure{errc::unreachable, "it does not answer"};
  auto socket = result.get();
  if (socket.fd == net::invalid_native_socket)
    throw failure{errc::unreachable, "the host is unknown, or nothing listens at the port"};
  return socket;
}

/// Reads the files as CAF will, which would only throw at the first connection.
void check_tls_files(const tls_files& files) {
  const std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)> trial{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  SSL_CTX_set_default_passwd_cb(trial.get(), [](char*, int, int, void*) { return 0; });
  const auto require = [](int status, const char* what, const std::string& path) {
    ERR_clear_error();
    if (status != 1)
      throw failure{errc::invalid_argument, fmt::format("'{}' is not {} in PEM form", path, what)};
  };
  require(SSL_CTX_use_certificate_chain_file(trial.get(), files.certificate.c_str()),
          "a readable certificate", files.certificate);
  require(SSL_CTX_use_PrivateKey_file(trial.get(), files.key.c_str(), SSL_FILETYPE_PEM) &
              SSL_CTX_check_private_key(trial.get()),
          "the readable, unencrypted key of the certificate", files.key);
  require(SSL_CTX_load_verify_locations(trial.get(), files.authority.c_str(), nullptr),
          "a readable certificate of an authority", files.authority);
}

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
    check_tls_files(*tls);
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
  auto session = start_tls(system, socket.fd, address.host, timeout);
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
