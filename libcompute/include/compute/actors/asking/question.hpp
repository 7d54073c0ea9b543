#pragma once

#include "compute/actors/asking/foreign_array.hpp"
#include "compute/actors/call.hpp"
#include "compute/actors/manager.hpp"

/// The way of one request from `ask`.
namespace compute::detail {

/// What does not depend on the request's types.
class question {
public:
  using clock = std::chrono::steady_clock;
  using sender = std::function<void(caf::event_based_actor*, const caf::actor&,
                                    std::optional<caf::timespan>, caf::message)>;

  /// Throws for a null handle.
  question(caf::actor receiver, const type_list& types, std::optional<clock::time_point> deadline,
           std::optional<priority_level> priority, std::shared_ptr<loan> lent);

  /// Tells whether the actor takes operands in the application's memory.
  bool may_lend() const noexcept { return may_lend_; }

  const std::shared_ptr<loan>& lent() const noexcept { return lent_; }

  /// Gives the deadline and the priority to the ticket that the request has.
  void take_ticket(const ticket& own);

  /// Sends the request from a new actor. `send` makes that await the reply.
  void post(caf::message request, const sender& send);

  /// Does the same for operands. If there is a `target`, it gets the result.
  void post(std::vector<operand> request, const sender& send);
  void post_into(std::vector<operand> request, result_target target, std::size_t element_size);

  /// Returns the handler for a failed request.
  std::function<void(caf::error&)> on_error() const;

private:
  ask_message wrapper();
  void launch(caf::message request, const sender& send) const;

  caf::actor receiver_;
  std::optional<clock::time_point> deadline_;
  std::optional<priority_level> priority_;
  std::shared_ptr<loan> lent_;
  /// Whether the receiver is one of the library's actors in this process.
  bool is_ours_;
  bool may_lend_;
  std::optional<ticket> ticket_;
};

/// Gives a result to its target, and settles the loan.
void fill_target(loan& lent, const result_target& target, const operand& result,
                 std::size_t element_size);

/// Returns the same state, through a pointer whose last copy waits for the result.
std::shared_ptr<completion> waiting_when_dropped(std::shared_ptr<completion> state);

/// Has one of the system's scheduler threads call `function` once `state` has its result.
void resume_when_set(caf::actor_system& system, const std::shared_ptr<completion>& state,
                     std::function<void()> function);

template <class Tuple>
struct answer_of : std::type_identity<Tuple> {};

template <class T>
struct answer_of<std::tuple<T>> : std::type_identity<T> {};

template <>
struct answer_of<std::tuple<>> : std::type_identity<void> {};

/// Tells whether a number of the type `Given` can stand for a `Wanted`.
template <class Given, class Wanted>
concept number_for =
    std::is_arithmetic_v<Given> && std::is_arithmetic_v<Wanted> && !std::is_same_v<Wanted, bool> &&
    !std::is_same_v<Given, bool> && (std::is_floating_point_v<Wanted> || std::is_integral_v<Given>);

template <class Given, class Wanted>
concept array_for =
    is_foreign<Given> && is_host_array<Wanted> && is_alike < typename foreign<Given>::element,
typename carrier<Wanted>::element >
    &&(foreign<Given>::has_shape || layout_of<Wanted> != value_layout::matrix);

template <class Given, class Wanted>
concept value_for = array_for<Given, Wanted> ||
    (std::is_arithmetic_v<Wanted> && !std::is_same_v<std::remove_cvref_t<Given>, Wanted>
         ? number_for<std::remove_cvref_t<Given>, Wanted>
         : std::is_convertible_v<Given, Wanted>);

/// Stops the compiler unless the value fits. Its message shows both types.
template <class Given, class Wanted>
constexpr bool check_value() {
  constexpr bool fits = value_for<Given, Wanted>;
  constexpr bool lacks_shape =
      !fits && array_for<Given, std::vector<typename carrier<Wanted>::element>>;
  static_assert(fits || lacks_shape,
                "compute::ask: a value is not of the type that the actor takes. "
                "Eigen needs <compute/eigen.hpp>");
  static_assert(!lacks_shape,
                "compute::ask: a span is no matrix or buffer; see with_shape and make_buffer");
  return fits;
}

template <class Wanted, class Given>
operand lend_as(Given&& given, const std::shared_ptr<loan>& lent) {
  auto [elements, shape, keeper] =
      foreign<Given>::view(std::forward<Given>(given), layout_of<Wanted> == value_layout::matrix);
  return lend_elements(std::as_bytes(elements), sizeof elements[0], shape, layout_of<Wanted>,
                       keeper ? std::move(keeper) : lent);
}

/// Returns a value as the actor takes it. Throws for a number that would change.
template <class Wanted, class Given>
Wanted converted_for(Given&& given, const std::shared_ptr<loan>& lent) {
  if constexpr (array_for<Given, Wanted>) {
    return carrier<Wanted>::unpack(
        own_copy(lend_as<Wanted>(std::forward<Given>(given), lent), carrier<Wanted>::where.make));
  } else if constexpr (std::is_arithmetic_v<Wanted>) {
    const auto result = static_cast<Wanted>(given);
    if (std::is_integral_v<Wanted> && static_cast<long double>(result) != given)
      throw failure{errc::invalid_argument, "the number " + std::to_string(given) +
                                                " does not fit " + type_name(typeid(Wanted))};
    return result;
  } else {
    return std::forward<Given>(given);
  }
}

template <class Request, class Reply>
struct asking;

template <class... Rs, class... Os>
struct asking<std::tuple<Rs...>, std::tuple<Os...>> {
  using value = typename answer_of<std::tuple<Os...>>::type;

  template <class... Values>
  static constexpr bool check() {
    static_assert(sizeof...(Values) == sizeof...(Rs),
                  "compute::ask: the actor takes another number of values. "
                  "Any ask_options stand before them");
    if constexpr (sizeof...(Values) == sizeof...(Rs))
      return (check_value<Values, Rs>() && ...);
    return false;
  }

  static type_list types() { return {&typeid(Rs)...}; }

  static value take(std::any&& result) {
    if constexpr (sizeof...(Os) > 0)
      return std::any_cast<value>(std::move(result));
  }

  template <class... Values>
  static caf::message message_of(question& asked, Values&&... values) {
    return caf::make_message(
        noted(asked, converted_for<Rs>(std::forward<Values>(values), asked.lent()))...);
  }

  template <class... Values>
  static std::vector<operand> operands_of(question& asked, Values&&... values) {
    std::vector<operand> all;
    const auto add = [&]<class Wanted, class Given>(Wanted*, Given&& given) {
      if constexpr (array_for<Given, Wanted>)
        all.push_back(lend_as<Wanted>(std::forward<Given>(given), asked.lent()));
      else if constexpr (is_carried<Wanted>)
        all.push_back(to_operand(converted_for<Wanted>(std::forward<Given>(given), asked.lent())));
      else
        noted(asked, Wanted{std::forward<Given>(given)});
    };
    (add(static_cast<Rs*>(nullptr), std::forward<Values>(values)), ...);
    return all;
  }

  /// Returns what sends a message, and calls `on_reply` with the reply's values.
  template <class OnReply>
  static question::sender sender_for(const question& asked, const OnReply& on_reply) {
    return [on_reply,
            on_error = asked.on_error()](caf::event_based_actor* self, const caf::actor& receiver,
                                         std::optional<caf::timespan> time, caf::message request) {
      request_within(self, receiver, time, std::move(request))
          .then([on_reply](Os&... reply) { on_reply(reply...); },
                [on_error](caf::error& error) { on_error(error); });
    };
  }

  template <class... Values>
  static void send(question& asked, Values&&... values) {
    const auto sender = sender_for(asked, [lent = asked.lent()](Os&... reply) {
      if constexpr (sizeof...(Os) > 0)
        lent->settle(std::any{value(std::move(reply)...)});
      else
        lent->settle(std::any{});
    });
    if constexpr ((array_for<Values, Rs> || ...)) {
      if (asked.may_lend())
        return asked.post(operands_of(asked, std::forward<Values>(values)...), sender);
    }
    asked.post(message_of(asked, std::forward<Values>(values)...), sender);
  }

  template <class... Values>
  static void send_into(result_target target, question& asked, Values&&... values) {
    static constexpr auto size = sizeof(typename carrier<value>::element);
    if (asked.may_lend())
      return asked.post_into(operands_of(asked, std::forward<Values>(values)...), std::move(target),
                             size);
    const auto sender = sender_for(asked, [lent = asked.lent(), target](value& reply) {
      fill_target(*lent, target, to_operand(std::move(reply)), size);
    });
    asked.post(message_of(asked, std::forward<Values>(values)...), sender);
  }

private:
  template <class T>
  static T noted(question& asked, T given) {
    if constexpr (std::is_same_v<T, ticket>)
      asked.take_ticket(given);
    return given;
  }
};

template <class Handle>
using asking_for = asking<request_tuple<Handle>, reply_tuple<Handle>>;

} // namespace compute::detail
