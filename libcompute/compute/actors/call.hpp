#pragma once

#include "compute/actors/actor.hpp"
#include "compute/actors/error.hpp"

#include <caf/event_based_actor.hpp>

/// Requests to an actor whose types are taken from its handle.
namespace compute::detail {

template <class Entries>
struct only_entry {
  static_assert(sizeof(Entries*) == 0, "compute: the handle must have exactly one signature. "
                                       "Convert it to a compute::actor<Reply(Request...)>");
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
void call(caf::event_based_actor* self, const Handle& receiver, std::tuple<Is...>&& values,
          const std::function<void(caf::expected<std::tuple<Os...>>)>& done) {
  std::apply(
      [&](Is&... parts) {
        request(self, receiver, std::move(parts)...)
            .then([done](Os&... reply) { done(std::tuple<Os...>{std::move(reply)...}); },
                  [done](caf::error& error) { done(std::move(error)); });
      },
      values);
}

} // namespace compute::detail
