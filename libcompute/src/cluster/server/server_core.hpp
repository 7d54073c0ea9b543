#pragma once

#include "cluster/network/network.hpp"
#include "cluster/server/server_session.hpp"

namespace compute::detail {

/// A port, and the clients that have come through it.
class server_core {
public:
  server_core(const std::shared_ptr<manager_core>& core, catalog::scope allowed,
              server_options options);

  server_core(const server_core&) = delete;
  server_core& operator=(const server_core&) = delete;

  /// Closes the port, and gives pending requests the drain time to finish.
  ~server_core();

  catalog& offered() noexcept { return catalog_; }

  /// Opens the port, or throws.
  void listen();

  const std::string& address() const noexcept { return address_; }

private:
  std::shared_ptr<endpoint> accept();

  server_options options_;
  catalog catalog_;
  std::string address_;
  std::mutex mutex_;
  std::condition_variable ended_;
  std::list<std::weak_ptr<server_session>> sessions_;
  bool leaving_ = false;
  std::optional<network> network_;
};

} // namespace compute::detail
