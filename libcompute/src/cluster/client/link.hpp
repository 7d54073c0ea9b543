#pragma once

#include "cluster/client/client_session.hpp"
#include "cluster/group/members.hpp"
#include "cluster/network/network.hpp"
#include "cluster/wire/versions.hpp"

namespace compute::detail {

class remote_executor;

/// A manager's way to one address. After a loss it connects again, once a second, and has the
/// server spawn its actors anew. The calls block, and throw `failure`.
class link final : public attachment {
public:
  /// Returns the manager's link to `HOST:PORT`, connected.
  static std::shared_ptr<link> to(manager_core& core, const std::string& address);

  link(manager_core& core, host_and_port where);

  ~link() override { link::close(); }

  /// Returns the connection, which it opens if need be.
  std::shared_ptr<client_session> session();

  /// Returns what the server said when it was last connected.
  wire::welcome facts() const;

  /// Has the server spawn an actor. If it cannot be reached, the executor is not available yet.
  std::shared_ptr<executor> spawn(wire::spawn_order order, const wire::spawn_hints& hints,
                                  const actor_forms& forms, std::vector<operand> fixed,
                                  bool is_published);

  void refuse_more() override;
  void close() override;

  const std::string name;

private:
  void on_tick();
  void rejoin();

  const host_and_port where_;
  const std::chrono::nanoseconds timeout_;
  std::shared_ptr<memory_pool> pool_;
  thread_pool allocator_{2};
  thread_pool rejoiner_{1};
  std::optional<network> network_;
  /// Held while connecting, and when the network ends.
  std::mutex dial_mutex_;

  mutable std::mutex mutex_;
  std::shared_ptr<client_session> session_;
  wire::welcome facts_;
  std::vector<std::weak_ptr<remote_executor>> executors_;
  /// The connection on which all executors have been spawned.
  std::weak_ptr<client_session> joined_;
  std::size_t ticks_ = 0;
  bool rejoining_ = false;
  bool stopped_ = false;
};

} // namespace compute::detail
