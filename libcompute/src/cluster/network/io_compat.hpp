#pragma once

// All that differs between the I/O modules of CAF 0.17 and 1.x.

#include "cluster/network/tls.hpp"
#include "compute/actors/caf_compat.hpp"
#include "compute/cluster/node.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/binary_deserializer.hpp>
#include <caf/binary_serializer.hpp>
#include <caf/io/basp/header.hpp>
#include <caf/io/middleman.hpp>

namespace compute::detail {

#if CAF_MAJOR_VERSION >= 1

using socket_buffer = caf::byte_buffer;

inline void register_io_types() {
  caf::io::middleman::init_global_meta_objects();
}

inline void configure_tls(caf::actor_system_config& config, const tls_files& files) {
  config.set("caf.openssl.certificate", files.certificate);
  config.set("caf.openssl.key", files.key);
  config.set("caf.openssl.cafile", files.authority);
  config.set("caf.openssl.cipher-list", "HIGH:!aNULL:!MD5");
}

inline tls_settings tls_settings_of(const caf::actor_system_config& config) {
  const auto text = [&](const std::string& name) {
    return caf::get_or(config, "caf.openssl." + name, std::string{});
  };
  return {text("certificate"), text("key"),        text("cafile"),
          text("capath"),      text("passphrase"), text("cipher-list")};
}

inline bool read_header(caf::actor_system& system, const socket_buffer& from,
                        caf::io::basp::header& header) {
  return caf::binary_deserializer{system, from}.apply(header);
}

inline bool write_header(caf::actor_system& system, socket_buffer& to,
                         caf::io::basp::header& header) {
  return caf::binary_serializer{system, to}.apply(header);
}

#else

using socket_buffer = std::vector<char>;

inline void register_io_types() {}

inline void configure_tls(caf::actor_system_config& config, const tls_files& files) {
  config.openssl_certificate = files.certificate;
  config.openssl_key = files.key;
  config.openssl_cafile = files.authority;
}

inline tls_settings tls_settings_of(const caf::actor_system_config& config) {
  return {config.openssl_certificate, config.openssl_key, config.openssl_cafile,
          config.openssl_capath, config.openssl_passphrase};
}

inline bool read_header(caf::actor_system& system, const socket_buffer& from,
                        caf::io::basp::header& header) {
  return !failed(caf::binary_deserializer{system, from}(header));
}

inline bool write_header(caf::actor_system& system, socket_buffer& to,
                         caf::io::basp::header& header) {
  return !failed(caf::binary_serializer{system, to}(header));
}

#endif

} // namespace compute::detail
