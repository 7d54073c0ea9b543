#include "cluster/network/tls.hpp"

#include "cluster/network/socket.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <poll.h>
#include <sys/socket.h>

namespace compute::detail {

namespace {

int give_passphrase(char* to, int room, int, void* passphrase) {
  return static_cast<int>(
      static_cast<const std::string*>(passphrase)->copy(to, static_cast<std::size_t>(room)));
}

const char* or_null(const std::string& path) {
  return path.empty() ? nullptr : path.c_str();
}

/// Sends for OpenSSL, whose own call raises SIGPIPE once the peer has gone.
int send_quietly(BIO* output, const char* from, int size) {
  const int fd = SSL_get_rfd(static_cast<SSL*>(BIO_get_data(output)));
  const auto sent =
      static_cast<int>(::send(fd, from, static_cast<std::size_t>(size), MSG_NOSIGNAL));
  BIO_clear_retry_flags(output);
  if (BIO_sock_should_retry(sent) != 0)
    BIO_set_retry_write(output);
  return sent;
}

void require_started(bool started) {
  if (!started)
    throw failure{errc::unreachable, "TLS could not be started"};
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

} // namespace

tls_context make_tls_context(const tls_settings& settings) {
  tls_context made{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  auto* const context = made.get();
  require_started(context != nullptr);
  const auto require = [](int status, const char* what, const std::string& path) {
    ERR_clear_error();
    if (status != 1)
      throw failure{errc::invalid_argument, fmt::format("'{}' is not {} in PEM form", path, what)};
  };
  auto passphrase = settings.passphrase;
  SSL_CTX_set_default_passwd_cb(context, give_passphrase);
  SSL_CTX_set_default_passwd_cb_userdata(context, &passphrase);
  require(SSL_CTX_use_certificate_chain_file(context, settings.certificate.c_str()),
          "a readable certificate", settings.certificate);
  const auto* const key = "the readable, unencrypted key of the certificate";
  require(SSL_CTX_use_PrivateKey_file(context, settings.key.c_str(), SSL_FILETYPE_PEM), key,
          settings.key);
  require(SSL_CTX_check_private_key(context), key, settings.key);
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
  require(SSL_CTX_load_verify_locations(context, or_null(settings.authority),
                                        or_null(settings.authority_folder)),
          "a readable certificate of an authority", settings.authority);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  require_started(SSL_CTX_set_cipher_list(context, settings.ciphers.empty()
                                                       ? "HIGH:!aNULL:!MD5"
                                                       : settings.ciphers.c_str()) == 1);
  return made;
}

// Each connection reads the files anew, so that a renewed certificate needs no restart.
tls_session::tls_session(const tls_settings& settings, int fd)
    : output_{BIO_meth_new(BIO_TYPE_SOURCE_SINK, "socket"), BIO_meth_free},
      tls_{SSL_new(make_tls_context(settings).get()), SSL_free} {
  require_started(output_ && tls_ && SSL_set_rfd(tls_.get(), fd) == 1);
  BIO_meth_set_write(output_.get(), send_quietly);
  BIO_meth_set_ctrl(output_.get(), [](BIO*, int command, long, void*) {
    return command == BIO_CTRL_FLUSH ? 1L : 0L;
  });
  auto* const output = BIO_new(output_.get());
  require_started(output != nullptr);
  BIO_set_data(output, tls_.get());
  BIO_set_init(output, 1);
  SSL_set0_wbio(tls_.get(), output);
}

tls_session tls_session::accept(const tls_settings& settings, int fd) {
  tls_session session{settings, fd};
  SSL_set_accept_state(session.tls_.get());
  return session;
}

tls_session tls_session::connect(const tls_settings& settings, int fd, const std::string& host,
                                 std::chrono::nanoseconds timeout) {
  const auto limit = std::chrono::steady_clock::now() + timeout;
  tls_session session{settings, fd};
  auto* const tls = session.tls_.get();
  for (bool goes_on = true; goes_on;) {
    ERR_clear_error();
    const int need = SSL_get_error(tls, SSL_connect(tls));
    goes_on = (need == SSL_ERROR_WANT_READ && await_socket(fd, POLLIN, limit)) ||
              (need == SSL_ERROR_WANT_WRITE && await_socket(fd, POLLOUT, limit));
  }
  ERR_clear_error();
  check_server(tls, host);
  return session;
}

// OpenSSL keeps errors for each thread. Left there, one client's garbage would fail the next
// client's read.
tls_session::rw_state tls_session::read_some(std::size_t& done, int, void* to, std::size_t size) {
  done = 0;
  ERR_clear_error();
  return size == 0 ? rw_state::indeterminate
                   : state_after(SSL_read_ex(tls_.get(), to, size, &done));
}

tls_session::rw_state tls_session::write_some(std::size_t& done, int, const void* from,
                                              std::size_t size) {
  done = 0;
  ERR_clear_error();
  return size == 0 ? rw_state::indeterminate
                   : state_after(SSL_write_ex(tls_.get(), from, size, &done));
}

bool tls_session::must_read_more(int, std::size_t threshold) const {
  return static_cast<std::size_t>(SSL_pending(tls_.get())) >= threshold;
}

tls_session::rw_state tls_session::state_after(int status) const {
  const int need = SSL_get_error(tls_.get(), status);
  ERR_clear_error();
  // After a success without bytes, the stream tries again when the socket is ready.
  return need == SSL_ERROR_NONE || need == SSL_ERROR_WANT_READ || need == SSL_ERROR_WANT_WRITE
             ? rw_state::success
             : rw_state::failure;
}

} // namespace compute::detail
