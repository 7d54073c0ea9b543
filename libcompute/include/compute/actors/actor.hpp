#pragma once

#include "compute/actors/caf_compat.hpp"

namespace compute {

namespace detail {

template <class T>
struct as_tuple {
  using type = std::tuple<T>;
};

template <class... Ts>
struct as_tuple<std::tuple<Ts...>> {
  using type = std::tuple<Ts...>;
};

template <class Request, class Reply>
using handle_for = caf::typed_actor<typename signature<
    Request, std::conditional_t<std::tuple_size_v<Reply> == 0, std::tuple<void>, Reply>>::type>;

template <class Signature>
struct handle_of;

template <class Reply, class... Request>
struct handle_of<Reply(Request...)> {
  using type = handle_for<std::tuple<Request...>, typename as_tuple<Reply>::type>;
};

} // namespace detail

/// Names the typed handle of an actor, on either CAF generation: `actor_of<Reply(Request...)>`.
/// A reply of several values is a `std::tuple`, and one of none is `void`.
template <class Signature>
using actor_of = typename detail::handle_of<Signature>::type;

/// The request to an actor that has no inputs.
struct launch {};

} // namespace compute
