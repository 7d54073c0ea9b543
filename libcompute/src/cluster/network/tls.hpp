#pragma once

#include <caf/io/network/rw_state.hpp>

#include <openssl/ssl.h>

#include <chrono>
#include <memory>
#include <string>

namespace compute::detail {

/// The settings of CAF's OpenSSL module. All but the passphrase and the ciphers are paths.
struct tls_settings {
  std::string certificate{};
  std::string key{};
  std::string authority{};
  std::string authority_folder{};
  std::string passphrase{};
  std::string ciphers{};
};

using tls_context = std::unique_ptr<SSL_CTX, void (*)(SSL_CTX*)>;

/// Reads the files. Throws a `failure` that names one that is unusable.
tls_context make_tls_context(const tls_settings& settings);

/// One side of a TLS connection on a socket that does not block, as the policy of a CAF stream.
/// Both sides must show a certificate. CAF's own sessions cannot check a server's name.
class tls_session {
public:
  using rw_state = caf::io::network::rw_state;

  /// Waits for a client's handshake, which the reads then carry out. Throws a `failure`.
  static tls_session accept(const tls_settings& settings, int fd);

  /// Shakes hands with a server whose certificate names `host`. It blocks, and throws a `failure`.
  static tls_session connect(const tls_settings& settings, int fd, const std::string& host,
                             std::chrono::nanoseconds timeout);

  rw_state read_some(std::size_t& done, int fd, void* to, std::size_t size);
  rw_state write_some(std::size_t& done, int fd, const void* from, std::size_t size);
  bool must_read_more(int fd, std::size_t threshold) const;

private:
  tls_session(const tls_settings& settings, int fd);

  rw_state state_after(int status) const;

  std::unique_ptr<BIO_METHOD, void (*)(BIO_METHOD*)> output_;
  std::unique_ptr<SSL, void (*)(SSL*)> tls_;
};

} // namespace compute::detail
