#pragma once

#include "compute/actors/call.hpp"
#include "compute/actors/recording_state.hpp"

namespace compute {

/// A recorded launch, call, fill or copy.
class command {
  friend detail::access;

  /// The recording, and the command's index there.
  std::pair<std::weak_ptr<void>, std::size_t> state_;
};

/// In the reply of a replay: how many rounds ran, as a `std::uint64_t`.
struct rounds {};

/// A finished recording from the tuple `Request` to the tuple `Reply`. `spawn` makes it an actor.
template <class Request, class Reply>
class replay {
  friend detail::access;

  std::pair<std::shared_ptr<detail::recording_state>, std::vector<detail::recorded_result>> state_;
};

namespace detail {

/// The type in which a reply holds a captured `T`.
template <class T>
struct captured_reply {
  using type = std::conditional_t<std::is_same_v<T, image>, host_image,
                                  std::vector<typename carrier<T>::element>>;
};

template <template <class> class Shaped, class T>
struct captured_reply<Shaped<buffer<T>>> {
  using type = Shaped<T>;
};

/// How a recording takes a `T`. This one is for what is captured.
template <class T>
struct recorded {
  using value = T;
  using element = typename carrier<T>::element;
  using reply = typename captured_reply<T>::type;

  static constexpr bool is_memory = carrier<T>::where.resident;

  static recorded_operand describe(T value) {
    static_assert(fixable<T> || std::is_null_pointer_v<T>,
                  "compute::recording: it captures scalars, samplers, buffers and "
                  "images; declare a host array as an input");
    return {fixed{std::move(value)}.description};
  }
};

template <class T>
struct recorded<local<T>> {
  static recorded_operand describe(local<T> memory) { return {std::move(memory.description)}; }
};

template <class T>
struct recorded<port<T>> {
  using value = T;
  using element = typename carrier<T>::element;
  using reply = T;

  static constexpr bool is_memory = kind_of<T>() != port_type::kind::single;

  static recorded_operand describe(const port<T>& input) {
    const auto& [owner, index] = access::state(input);
    return {{role_kind::fixed, element_type_of<element>, {is_memory, carrier<T>::where.image}},
            index,
            owner};
  }
};

template <>
struct recorded<rounds> {
  using reply = std::uint64_t;
};

/// Tells whether `Given` can be the argument at `Place` in a call of an actor.
template <class Given, std::size_t Place, class Parameters, class Results>
constexpr bool fits_call() {
  constexpr auto inputs = std::tuple_size_v<Parameters>;
  using value = typename recorded<Given>::value;
  if constexpr (Place < inputs) {
    return fits<value, std::tuple_element_t<Place, Parameters>>();
  } else {
    using destinations = concatenated<Results, std::tuple<std::uint64_t>>;
    using result =
        std::tuple_element_t<std::min(Place - inputs, std::tuple_size_v<Results>), destinations>;
    return recorded<Given>::is_memory && !carrier<value>::where.image &&
           std::is_same_v<typename carrier<value>::element, typename carrier<result>::element>;
  }
}

template <class Parameters, class Results, class... Args, std::size_t... Places>
constexpr bool fit_call(std::index_sequence<Places...>) {
  return sizeof...(Args) >= std::tuple_size_v<Parameters> &&
         (fits_call<Args, Places, Parameters, Results>() && ...);
}

template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): some instances keep it
recorded_result describe_result(T value) {
  if constexpr (std::is_same_v<T, rounds>) {
    return {};
  } else {
    static_assert(recorded<T>::is_memory,
                  "compute::recording: a reply holds buffers, images, input arrays and rounds{}");
    return {recorded<T>::describe(std::move(value)), port_type_of<typename recorded<T>::reply>()};
  }
}

template <class Request, class Reply>
struct spawner<replay<Request, Reply>> {
  static auto prepare(const replay<Request, Reply>& what, const actor_options& options) {
    const auto typed = std::make_shared<typed_adapter<Request, Reply>>();
    const auto& [commands, results] = access::state(what);
    return std::pair{typed, replay_task(commands, results, typed, options)};
  }
};

} // namespace detail

/// Records work once, for an actor that replays it for each request. Requests hold `Inputs`, one of
/// which may be a `ticket`. No member blocks or runs anything. Copies are the same recording.
///
/// A refused call also makes `spawn` fail, so its result need not be checked.
template <class... Inputs>
class recording {
  using carried_inputs = detail::carried<std::tuple<Inputs...>>;

public:
  recording() { state_->inputs = detail::port_types(static_cast<carried_inputs*>(nullptr)); }

  /// Returns a tuple with a port for each input but the ticket.
  auto inputs() const {
    return detail::make_ports(state_, 0, static_cast<carried_inputs*>(nullptr));
  }

  /// Each argument is a scalar, `sampler`, `buffer`, `image`, `local<T>{n}`, a `matrix` or `tensor`
  /// in a buffer, or one of `inputs()`. It is captured now; a buffer's contents are read at replay.
  template <class... Args>
  caf::expected<command> launch(program code, std::string kernel, const nd_range& range,
                                Args... args) {
    return add(
        {kind::launch, {describe(std::move(args))...}, std::move(code), std::move(kernel), range});
  }

  /// Does the work of a built-in actor or a transform of the same device. The arguments are the
  /// values of its request, and then a destination for each result. Each is a scalar, a `buffer`, a
  /// `matrix` or `tensor` in a buffer, or one of `inputs()`. `spawn` checks the actor and the
  /// sizes.
  ///
  /// A destination has the size of its result. It may be left out where the actor changes a buffer
  /// in place. A filter takes one more destination, a `std::uint64_t` for the number of elements it
  /// kept.
  template <detail::typed_handle Handle, class... Args>
  caf::expected<command> call(const Handle& actor, Args... args) {
    using parameters = detail::carried<detail::request_tuple<Handle>>;
    static_assert(detail::fit_call<parameters, detail::reply_tuple<Handle>, Args...>(
                      std::index_sequence_for<Args...>{}),
                  "compute::recording::call: it takes the values of the actor's request, and then "
                  "an array for each result");
    return add({.is = kind::call,
                .operands = {describe(std::move(args))...},
                .callee = caf::actor_cast<caf::actor>(actor),
                .parameters = detail::port_types(static_cast<parameters*>(nullptr))});
  }

  /// Fills a buffer or an input array with an element or an input scalar.
  template <class Target, class Value>
  caf::expected<command> fill(Target to, Value value) {
    static_assert(detail::recorded<Target>::is_memory && !detail::recorded<Value>::is_memory &&
                      same_elements<Target, Value>,
                  "compute::recording::fill: it takes an array and a value of its element type");
    return add({kind::fill, {describe(std::move(to)), describe(std::move(value))}});
  }

  /// Copies all of a buffer or an input array to the start of another.
  template <class Source, class Target>
  caf::expected<command> copy(Source from, Target to) {
    static_assert(detail::recorded<Source>::is_memory && detail::recorded<Target>::is_memory &&
                      same_elements<Source, Target>,
                  "compute::recording::copy: it takes two arrays of the same element type");
    return add({kind::copy, {describe(std::move(from)), describe(std::move(to))}});
  }

  /// Commands run in the order of recording, except that this moves `earlier` ahead of `later`.
  caf::expected<void> depend(const command& later, const command& earlier) {
    const auto& [first_owner, first] = detail::access::state(later);
    const auto& [second_owner, second] = detail::access::state(earlier);
    return state_->order(first, second,
                         first_owner.lock() == state_ && second_owner.lock() == state_);
  }

  /// Has each replay run all commands `count` times.
  caf::expected<void> repeat(std::uint64_t count) { return state_->repeat(count, std::nullopt); }

  /// Has each replay zero `flag`, a buffer of one integer, and run all commands until a round
  /// leaves it non-zero, or `cap` rounds have run.
  template <std::integral T>
  caf::expected<void> repeat_until(const buffer<T>& flag, std::uint64_t cap) {
    return state_->repeat(cap,
                          flag.size() == 1 ? detail::access::state(flag) : detail::device_memory{});
  }

  /// Ends the recording. The reply holds `results` as they are after the replay: a captured buffer
  /// as a `std::vector`, also within a matrix or tensor, an image as a `host_image`, an input in
  /// its port's form, or `rounds{}`.
  template <class... Results>
  auto finish(Results... results) {
    state_->finished = true;
    using reply = std::tuple<typename detail::recorded<Results>::reply...>;
    return detail::access::make<replay<std::tuple<Inputs...>, reply>>(std::pair{
        state_,
        std::vector<detail::recorded_result>{detail::describe_result(std::move(results))...}});
  }

private:
  using kind = detail::recorded_command::kind;

  template <class X, class Y>
  static constexpr bool same_elements =
      std::is_same_v<typename detail::recorded<X>::element, typename detail::recorded<Y>::element>;

  template <class T>
  // NOLINTNEXTLINE(performance-unnecessary-value-param): some instances keep it
  static detail::recorded_operand describe(T value) {
    return detail::recorded<T>::describe(std::move(value));
  }

  caf::expected<command> add(detail::recorded_command next) {
    auto index = state_->add(std::move(next));
    if (!index)
      return std::move(index.error());
    return detail::access::make<command>(std::pair{state_, *index});
  }

  std::shared_ptr<detail::recording_state> state_ = std::make_shared<detail::recording_state>();
};

} // namespace compute
