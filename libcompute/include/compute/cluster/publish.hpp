#pragma once

#include "compute/actors/call.hpp"
#include "compute/cluster/leaves.hpp"
#include "compute/cluster/node.hpp"

#include <chrono>

namespace compute {

/// Where a server listens, and what it grants its clients.
struct server_options {
  /// Any address but loopback needs TLS.
  std::string bind = "127.0.0.1";
  /// Zero picks a free one.
  std::uint16_t port = 0;
  /// What each client may have: its pending requests, and the bytes of these and of its buffers.
  limits per_client{};
  /// Further connections are closed.
  std::size_t max_clients = 512;
  /// A client that is silent for so long is lost, and so are its buffers.
  std::chrono::nanoseconds client_timeout = std::chrono::seconds{30};
  /// How long pending requests get to finish when the server ends.
  std::chrono::nanoseconds drain_time = std::chrono::seconds{20};
};

namespace detail {

class server_core;

/// An actor of the application's, without its C++ types.
struct offered_actor {
  using continuation = std::function<void(caf::expected<std::vector<operand>>)>;

  caf::actor handle;
  actor_forms forms;
  /// Sends a request from some actor.
  std::function<void(caller*, request_values&, continuation)> call;
};

template <class Handle>
actor_forms forms_of_handle() {
  return {leaf_forms<request_tuple<Handle>>(), leaf_forms<reply_tuple<Handle>>()};
}

template <class Handle>
offered_actor offer(const Handle& handle) {
  using reply = caf::expected<reply_tuple<Handle>>;
  return {caf::actor_cast<caf::actor>(handle), forms_of_handle<Handle>(),
          [handle](caller* self, request_values& request, offered_actor::continuation done) {
            call(self, handle, from_leaves<request_tuple<Handle>>(request.inputs, request.ticket),
                 std::function<void(reply)>{[done = std::move(done)](reply values) {
                   if (values)
                     done(to_leaves(std::move(*values)).inputs);
                   else
                     done(std::move(values.error()));
                 }});
          }};
}

template <class Request, class Reply>
class proxy_adapter;

template <class... Rs, class Reply>
class proxy_adapter<std::tuple<Rs...>, Reply> final : public message_adapter {
public:
  proxy_adapter() : message_adapter{{&typeid(Rs)...}, {}} {}

  void check_types() const override {
    check_registered(static_cast<std::tuple<Rs...>*>(nullptr), static_cast<Reply*>(nullptr));
  }

  bool accepts(const caf::message& message) const override {
    return message.match_elements<Rs...>();
  }

  caf::error decode(caf::message& message, request_values& result) override {
    [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      result = to_leaves(std::tuple<Rs...>{std::move(message.get_mutable_as<Rs>(Is))...});
    }
    (std::index_sequence_for<Rs...>{});
    return {};
  }

  caf::expected<caf::message> encode(std::span<operand> outputs, const caf::message&) override {
    return std::apply([](auto&&... values) { return caf::make_message(std::move(values)...); },
                      from_leaves<Reply>(outputs));
  }
};

caf::expected<std::shared_ptr<server_core>> start_server(const std::shared_ptr<manager_core>& core,
                                                         offered_actor what,
                                                         const server_options& options);

caf::expected<void> add_actor(server_core& to, const std::string& name, offered_actor what);

std::string address_of(const server_core& running);

task proxy_task(std::string address, std::string name, actor_forms forms,
                std::shared_ptr<message_adapter> typed);

} // namespace detail

/// An open port with published actors. When its last copy goes, it lets pending requests finish
/// and closes. That blocks, and should happen before the manager ends.
class server {
public:
  /// Returns `HOST:PORT`.
  std::string address() const { return detail::address_of(*state_); }

  /// Offers another actor on the same port. A client's buffers pass between them without moving.
  template <detail::typed_handle Handle>
  [[nodiscard]] caf::expected<void> publish(const Handle& handle, const std::string& name) const {
    return detail::add_actor(*state_, name, detail::offer(handle));
  }

private:
  friend detail::access;

  server() = default;

  std::shared_ptr<detail::server_core> state_;
};

/// Offers an actor to other nodes, under the empty name. They can do nothing else at this port.
template <detail::typed_handle Handle>
[[nodiscard]] caf::expected<server> publish(const manager& mgr, const Handle& handle,
                                            const server_options& options = {}) {
  auto started = detail::start_server(detail::access::state(mgr), detail::offer(handle), options);
  if (!started)
    return std::move(started.error());
  return detail::access::make<server>(std::move(*started));
}

/// Gives a local actor that stands in for the one that is published at `HOST:PORT` as `name`.
template <detail::typed_handle Handle, template <class> class Result>
Result<Handle> connect(const basic_manager<Result>& mgr, const std::string& address,
                       const std::string& name = {}) {
  using adapter = detail::proxy_adapter<detail::request_tuple<Handle>, detail::reply_tuple<Handle>>;
  return detail::run_task<Result, Handle>(
      *detail::access::state(mgr),
      detail::proxy_task(address, name, detail::forms_of_handle<Handle>(),
                         std::make_shared<adapter>()),
      [](std::any&& proxy) { return caf::actor_cast<Handle>(std::any_cast<caf::actor>(proxy)); });
}

} // namespace compute
