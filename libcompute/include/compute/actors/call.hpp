#pragma once

#include "compute/actors/actor.hpp"
#include "compute/actors/caller.hpp"

/// Requests to an actor whose types are taken from its handle.
namespace compute::detail {

template <class Entries>
struct only_entry {
  static_assert(sizeof(Entries*) == 0, "compute: the handle must have exactly one signature. "
                                       "Convert it to a compute::actor_of<Reply(Request...)>");
};

template <template <class...> class List, class Entry>
struct only_entry<List<Entry>> : signature_parts<Entry> {};

template <class Handle>
concept typed_handle = requires {
  typename Handle::signatures;
};

template <typed_handle Handle>
using request_tuple = typename only_entry<typename Handle::signatures>::request;

template <class Tuple>
using without_void =
    std::conditional_t<std::is_same_v<Tuple, std::tuple<void>>, std::tuple<>, Tuple>;

template <typed_handle Handle>
using reply_tuple = without_void<typename only_entry<typename Handle::signatures>::reply>;

/// Sends a request from `self`, and has `done` called there with the reply or the error.
template <class Handle, class... Is, class... Os>
void call(caller* self, const Handle& receiver, std::tuple<Is...>&& values,
          const std::function<void(caf::expected<std::tuple<Os...>>)>& done) {
  std::apply(
      [&](Is&... parts) {
        auto response = request(self, receiver, std::move(parts)...);
        const auto id = self->open_call(caf::actor_cast<caf::actor>(receiver), done);
        std::move(response).then(
            [self, id, done](Os&... reply) {
              if (self->close_call(id))
                done(std::tuple<Os...>{std::move(reply)...});
            },
            [self, id, done](caf::error& error) {
              if (self->close_call(id))
                done(std::move(error));
            });
      },
      values);
}

} // namespace compute::detail
