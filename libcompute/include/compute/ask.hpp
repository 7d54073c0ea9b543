#pragma once

// Requests from any thread. all.hpp leaves this header out, since a program may have its own `ask`.

#include "compute/actors/asking/question.hpp"
#include "compute/scheduling.hpp"

#include <coroutine>

namespace compute {

/// What `ask` takes before the values of the request.
struct ask_options {
  /// The request fails with `deadline_exceeded` if it has not finished by then, as with
  /// `ticket::finish_by`.
  std::optional<std::chrono::steady_clock::time_point> deadline{};
  /// Replaces the actor's own priority.
  std::optional<compute::priority> priority{};
};

/// A `pending` result that a coroutine can also await. That gives a `caf::expected<T>`, and goes on
/// in one of the actor system's scheduler threads, where `get` must not be called.
///
/// If the request borrows memory and nothing has taken the result, the last copy waits for it when
/// it is destroyed.
template <class T>
class [[nodiscard]] answer : public pending<T> {
public:
  /// Makes any result awaitable, such as that of `buffer::read`.
  answer(caf::actor_system& system, pending<T> result) : answer{&system, std::move(result)} {}

  /// For the library's own use. Without a system, the result must be there.
  answer(caf::actor_system* system, pending<T> result)
      : pending<T>{std::move(result)}, system_{system} {}

  /// For `co_await`.
  bool await_ready() { return state()->is_set(); }

  /// For `co_await`.
  void await_suspend(std::coroutine_handle<> waiting) {
    detail::resume_when_set(*system_, std::shared_ptr{state()}, waiting);
  }

  /// For `co_await`.
  caf::expected<T> await_resume() { return this->get(); }

private:
  auto& state() { return detail::access::state(static_cast<pending<T>&>(*this)); }

  caf::actor_system* system_;
};

/// Returns a span as a matrix or a tensor in row-major order, for `ask` and `ask_into`.
template <class T, std::size_t N>
detail::array_view<T> with_shape(std::span<T, N> elements, std::vector<std::size_t> shape) {
  return {elements, std::move(shape)};
}

namespace detail {

template <class Actor>
struct handle_in : std::type_identity<Actor> {};

template <class Handle>
struct handle_in<caf::expected<Handle>> : std::type_identity<Handle> {};

template <class Actor>
constexpr bool check_handle() {
  using handle = typename handle_in<Actor>::type;
  constexpr bool is_typed = typed_handle<handle> && !std::is_same_v<handle, caf::actor>;
  static_assert(
      is_typed,
      "compute::ask: it takes the typed handle that spawn gives, or a caf::expected of one. "
      "In ask_into, that stands after the result");
  return is_typed;
}

template <class Result, class Reply>
constexpr bool check_target() {
  constexpr bool fits = requires(Result & result) {
    foreign<Result>::target(result);
    requires is_host_array<Reply>;
    requires is_alike < typename foreign<Result>::element,
    typename carrier<Reply>::element > ;
  };
  static_assert(fits,
                "compute::ask_into: the actor must answer one array on the host, and the result "
                "must be a span or an Eigen matrix of its elements that is not const. "
                "Eigen needs <compute/eigen.hpp>");
  return fits;
}

/// Calls `send` with a question for the actor, and returns its answer.
template <class T, class Actor, class Send>
answer<T> begin_asking(const Actor& actor, const ask_options& options, converter<T> typed,
                       bool borrows, Send send) {
  using handle = typename handle_in<Actor>::type;
  const auto done = std::make_shared<completion>();
  const auto lent = std::make_shared<loan>(done);
  caf::actor receiver;
  if constexpr (std::is_same_v<Actor, handle>) {
    receiver = caf::actor_cast<caf::actor>(actor);
  } else if (actor) {
    receiver = caf::actor_cast<caf::actor>(*actor);
  } else {
    lent->settle(actor.error());
    return {nullptr, {done, typed}};
  }
  auto sent = attempt([&] {
    question asked{receiver, asking_for<handle>::types(), options.deadline, options.priority, lent};
    send(asked);
  });
  if (!sent)
    lent->settle(std::move(sent.error()));
  return {receiver ? &receiver->home_system() : nullptr,
          {borrows ? waiting_when_dropped(done) : done, typed}};
}

/// Stands for the answer after a mistake that has its own message.
answer<std::any> no_answer();

} // namespace detail

/// Sends a request from any thread, and returns its `answer`: the reply's value, a `std::tuple` of
/// several, or `void`. `actor` is a typed handle, or a `caf::expected` of one.
///
/// Where the actor takes an array on the host, a value may be a `std::span`, the result of
/// `with_shape`, or an Eigen matrix. That memory is borrowed: leave it alone until the answer,
/// after which it is not touched.
template <class Actor, class... Values>
auto ask(const Actor& actor, ask_options options, Values&&... values) {
  if constexpr (!detail::check_handle<Actor>()) {
    return detail::no_answer();
  } else {
    using asking = detail::asking_for<typename detail::handle_in<Actor>::type>;
    return detail::begin_asking<typename asking::value>(
        actor, options, asking::take, (detail::is_foreign<Values> || ...), [&](auto& asked) {
          if constexpr (asking::template check<Values...>())
            asking::send(asked, std::forward<Values>(values)...);
        });
  }
}

/// Does the same without options.
template <class Actor, class First, class... Values>
requires(!std::is_same_v<std::remove_cvref_t<First>, ask_options>) auto ask(const Actor& actor,
                                                                            First&& first,
                                                                            Values&&... values) {
  return compute::ask(actor, ask_options{}, std::forward<First>(first),
                      std::forward<Values>(values)...);
}

/// Does what `ask` does, and writes the reply, which is one array on the host, to `result`. That is
/// borrowed as the values are, and is of the same kinds. After an error, its contents are
/// arbitrary.
template <class Result, class Actor, class... Values>
answer<void> ask_into(Result&& result, const Actor& actor, ask_options options,
                      Values&&... values) {
  if constexpr (!detail::check_handle<Actor>()) {
    return {nullptr, {nullptr, nullptr}};
  } else {
    using asking = detail::asking_for<typename detail::handle_in<Actor>::type>;
    return detail::begin_asking<void>(actor, options, nullptr, true, [&](auto& asked) {
      if constexpr (detail::check_target<Result, typename asking::value>() &&
                    asking::template check<Values...>())
        asking::send_into(detail::foreign<Result>::target(result), asked,
                          std::forward<Values>(values)...);
    });
  }
}

/// Does the same without options.
template <class Result, class Actor, class First, class... Values>
requires(!std::is_same_v<std::remove_cvref_t<First>, ask_options>) answer<void> ask_into(
    Result&& result, const Actor& actor, First&& first, Values&&... values) {
  return compute::ask_into(std::forward<Result>(result), actor, ask_options{},
                           std::forward<First>(first), std::forward<Values>(values)...);
}

} // namespace compute
