#pragma once

#include "compute/actors/call.hpp"
#include "compute/actors/mapping.hpp"
#include "compute/actors/pending.hpp"

#include <stop_token>

namespace compute {

/// What a stream may have in flight: produced, and not yet consumed. One chunk is always allowed.
struct stream_options {
  /// Their number.
  std::size_t chunks = 8;
  /// The bytes of those chunks' arrays. The next chunk is taken to be as large as the last.
  std::size_t bytes = std::size_t{1} << 30;
  /// Cancels the stream.
  std::stop_token stop{};
};

namespace detail {

/// Gives one reply to the consumer, and returns the error that ends the stream, if any.
using handover = std::function<caf::error()>;

struct chunk {
  std::size_t bytes = 0;
  /// Sends the chunk from an actor, and passes on its delivery when the answer is there.
  std::function<void(caller*, std::function<void(handover)>)> send;
};

using chunk_source = std::function<caf::expected<std::optional<chunk>>(const std::stop_token&)>;

/// Starts a stream. Once neither producer nor consumer runs, the result is that of `finish`.
std::shared_ptr<completion> start_stream(caf::actor_system& system, chunk_source next,
                                         std::function<std::any()> finish,
                                         const stream_options& options);

template <class T>
std::size_t payload_of(const T& value) {
  if constexpr (requires { value.bytes().size(); })
    return value.bytes().size();
  else if constexpr (requires { value.size() * sizeof(typename T::value_type); })
    return value.size() * sizeof(typename T::value_type);
  else if constexpr (requires { value.data.size(); })
    return payload_of(value.data);
  else
    return sizeof(T);
}

/// Waits for a resident value, which is answered on admission and so holds nothing back by itself.
template <class T>
void await_resident(const T& value, caf::error& error) {
  if constexpr (requires { value.ready().get(); }) {
    if (auto done = value.ready().get(); !done)
      error = std::move(done.error());
  } else if constexpr (requires { value.data.ready(); }) {
    await_resident(value.data, error);
  }
}

template <class Consume, class... Os>
caf::error deliver_to(Consume& consume, Os&... values) {
  caf::error error;
  (await_resident(values, error), ...);
  if (failed(error))
    return error;
  if constexpr (std::is_void_v<std::invoke_result_t<Consume&, Os...>>)
    consume(std::move(values)...);
  else if (auto accepted = consume(std::move(values)...); !accepted)
    return std::move(accepted.error());
  return {};
}

template <class Handle, class Consume>
chunk make_chunk(const Handle& receiver, request_tuple<Handle> values,
                 const std::shared_ptr<Consume>& consume) {
  using answer = caf::expected<reply_tuple<Handle>>;
  const auto bytes = std::apply([](const auto&... xs) { return (payload_of(xs) + ...); }, values);
  return {bytes, [receiver, values = std::move(values),
                  consume](caller* self, std::function<void(handover)> done) mutable {
            const std::function on_answer{[done = std::move(done), consume](answer reply) {
              done([consume, reply = std::move(reply)]() mutable -> caf::error {
                if (!reply)
                  return std::move(reply.error());
                return std::apply([&](auto&... xs) { return deliver_to(*consume, xs...); }, *reply);
              });
            }};
            call(self, receiver, std::move(values), on_answer);
          }};
}

template <class Handle, class Produce, class Consume>
chunk_source make_source(Handle receiver, Produce produce, Consume consume) {
  static_assert(std::tuple_size_v<reply_tuple<Handle>> > 0,
                "compute: a stream needs an actor that answers with a value");
  return [receiver = std::move(receiver), producer = std::make_shared<Produce>(std::move(produce)),
          consumer = std::make_shared<Consume>(std::move(consume))](
             [[maybe_unused]] const std::stop_token& stop) -> caf::expected<std::optional<chunk>> {
    const auto wrap = [&](auto& values) -> std::optional<chunk> {
      if (!values)
        return std::nullopt;
      return make_chunk(receiver, request_tuple<Handle>{std::move(*values)}, consumer);
    };
    auto produced = [&] {
      if constexpr (std::is_invocable_v<Produce&, std::stop_token>)
        return (*producer)(stop);
      else
        return (*producer)();
    }();
    if constexpr (!mapped<decltype(produced)>::may_refuse)
      return wrap(produced);
    else if (produced)
      return wrap(*produced);
    else
      return std::move(produced.error());
  };
}

} // namespace detail

/// Feeds chunks through an actor, and gives its replies to `consume` in the same order.
///
/// `produce()` returns a `std::optional` of the next request (a value or a `std::tuple`), or a
/// `caf::expected` of that. It may take a `std::stop_token`, which says that the stream has ended.
/// `consume(reply...)` returns nothing or a `caf::expected<void>`. Each runs on a thread of its
/// own, may block and may throw. Neither is called after the result, which is the first error.
template <detail::typed_handle Handle, class Produce, class Consume>
pending<void> stream_through(caf::actor_system& system, Handle receiver, Produce produce,
                             Consume consume, const stream_options& options = {}) {
  return {detail::start_stream(
              system,
              detail::make_source(std::move(receiver), std::move(produce), std::move(consume)),
              [] { return std::any{}; }, options),
          nullptr};
}

/// Does the same, and folds the replies in order: `total = fold(total, reply...)`.
template <detail::typed_handle Handle, class Produce, class T, class Fold>
pending<T> stream_reduce(caf::actor_system& system, Handle receiver, Produce produce, T initial,
                         Fold fold, const stream_options& options = {}) {
  const auto total = std::make_shared<T>(std::move(initial));
  // NOLINTNEXTLINE(performance-unnecessary-value-param): some instances keep it
  auto consume = [total, fold = std::move(fold)](auto... reply) mutable {
    *total = fold(std::move(*total), std::move(reply)...);
  };
  return {detail::start_stream(
              system,
              detail::make_source(std::move(receiver), std::move(produce), std::move(consume)),
              [total] { return std::any{std::move(*total)}; }, options),
          [](std::any&& result) { return std::any_cast<T>(std::move(result)); }};
}

} // namespace compute
