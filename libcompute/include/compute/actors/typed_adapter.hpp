#pragma once

#include "compute/actors/carrier.hpp"
#include "compute/actors/mapping.hpp"
#include "compute/actors/message_adapter.hpp"

#include <array>

namespace compute::detail {

/// The request that brings `Inputs`.
template <class Inputs, class Map>
struct request_of {
  using type = typename callable<Map>::parameters;
  static constexpr bool fits = std::is_same_v<mapped_values<Map>, Inputs>;
  static_assert(fits,
                "compute::map_request: the function must return the inputs that the roles name");
};

template <class Inputs>
struct request_of<Inputs, no_mapping> {
  using type = std::conditional_t<std::tuple_size_v<Inputs> == 0, std::tuple<launch>, Inputs>;
  static constexpr bool fits = true;
};

/// The reply that `Outputs` become.
template <class Outputs, class Map>
struct reply_of {
  using type = mapped_values<Map>;
  static constexpr bool takes_request =
      std::tuple_size_v<typename callable<Map>::parameters> > std::tuple_size_v<Outputs>;
};

template <class Outputs>
struct reply_of<Outputs, no_mapping> {
  using type = Outputs;
  static constexpr bool takes_request = false;
};

template <class... Ts>
type_list list_types(std::tuple<Ts...>*) {
  return {&typeid(Ts)...};
}

template <class Tuple>
inline constexpr bool are_sendable = false;

template <class... Ts>
inline constexpr bool are_sendable<std::tuple<Ts...>> = (is_sendable<Ts> && ...);

template <class Tuple>
inline constexpr bool has_local_handle = false;

template <class... Ts>
inline constexpr bool has_local_handle<std::tuple<Ts...>> =
    ((std::is_same_v<Ts, ticket> || carrier<Ts>::where.resident) || ...);

/// Stops the compiler if CAF cannot send one of the types, and throws if one is not registered.
template <class... Rs, class... Os>
void check_registered(std::tuple<Rs...>*, std::tuple<Os...>*) {
  static_assert(are_sendable<std::tuple<Rs..., Os...>>, COMPUTE_DETAIL_NOT_SENDABLE);
  if constexpr (are_sendable<std::tuple<Rs..., Os...>>) {
    ((is_registered<Rs>() ? void() : throw_unregistered(typeid(Rs))), ...);
    ((is_registered<Os>() ? void() : throw_unregistered(typeid(Os))), ...);
  }
}

template <class Inputs, class Outputs, class MapRequest = no_mapping, class MapReply = no_mapping,
          class Request = typename request_of<Inputs, MapRequest>::type>
class typed_adapter;

template <class Inputs, class... Os, class MapRequest, class MapReply, class... Rs>
class typed_adapter<Inputs, std::tuple<Os...>, MapRequest, MapReply, std::tuple<Rs...>> final
    : public message_adapter {
  using reply = reply_of<std::tuple<Os...>, MapReply>;
  using request_indices = std::index_sequence_for<Rs...>;

  static constexpr bool reply_fits = std::is_same_v<MapReply, no_mapping> ||
                                     std::is_invocable_v<MapReply&, Os...> ||
                                     std::is_invocable_v<MapReply&, Os..., const Rs&...>;
  static_assert(reply_fits, "compute::map_reply: the function must take the outputs that the roles "
                            "name, and after them the request or nothing");

  /// False after a mistake that has its own message. No further code is then compiled.
  static constexpr bool is_sound = request_of<Inputs, MapRequest>::fits && reply_fits &&
                                   are_sendable<std::tuple<Rs...>> &&
                                   are_sendable<typename reply::type>;

public:
  using handle = handle_for<std::tuple<Rs...>, typename reply::type>;

  explicit typed_adapter(MapRequest to_inputs = {}, MapReply to_reply = {})
      : message_adapter{{&typeid(Rs)...}, list_types(static_cast<Inputs*>(nullptr))},
        to_inputs_{std::move(to_inputs)}, to_reply_{std::move(to_reply)} {
    shapes =
        shape_rules_for(static_cast<Inputs*>(nullptr), static_cast<std::tuple<Os...>*>(nullptr));
    has_local_handles =
        has_local_handle<std::tuple<Rs...>> || has_local_handle<typename reply::type>;
  }

  void check_types() const override {
    check_registered(static_cast<std::tuple<Rs...>*>(nullptr),
                     static_cast<typename reply::type*>(nullptr));
  }

  bool is_plain() const noexcept override {
    return std::is_same_v<MapRequest, no_mapping> && std::is_same_v<MapReply, no_mapping>;
  }

  bool accepts(const caf::message& message) const override {
    if constexpr (is_sound)
      return message.match_elements<Rs...>();
    return false;
  }

  caf::error decode(caf::message& message, request_values& result) override {
    caf::error refusal;
    if constexpr (is_sound)
      refusal = decode(message, result, request_indices{});
    if (!reply::takes_request)
      message = {};
    return refusal;
  }

  caf::expected<caf::message> encode(std::span<operand> outputs,
                                     const caf::message& request) override {
    if constexpr (is_sound)
      return encode(outputs, request, std::index_sequence_for<Os...>{}, request_indices{});
    return caf::message{};
  }

private:
  template <class... Ts>
  void inspect_values(bool are_inputs, request_values& result, const Ts&... values) const {
    const auto note_ticket = [&]<class T>(const T& value) {
      if constexpr (std::is_same_v<T, ticket>)
        result.ticket = access::state(value);
    };
    (note_ticket(values), ...);
    const std::array<const void*, sizeof...(Ts)> addresses{&values...};
    apply_rules(are_inputs, addresses.data(), result);
  }

  /// Adds an input. If `holder` is not null, the value is const and lives in that message.
  template <class T>
  static void add(request_values& result, T&& value, const caf::message* holder = nullptr) {
    using type = std::remove_cvref_t<T>;
    if constexpr (!is_carried<type>)
      return;
    else if constexpr (std::is_reference_v<T> && requires { carrier<type>::lend(value, {}); })
      result.inputs.push_back(carrier<type>::lend(value, std::make_shared<caf::message>(*holder)));
    else
      result.inputs.push_back(carrier<type>::pack(std::forward<T>(value)));
  }

  template <std::size_t... Is>
  caf::error decode(caf::message& message, request_values& result, std::index_sequence<Is...>) {
    inspect_values(false, result, message.get_as<Rs>(Is)...);
    const bool movable = !reply::takes_request && is_exclusive(message);
    if constexpr (std::is_same_v<MapRequest, no_mapping>) {
      if (movable)
        (add(result, std::move(message.get_mutable_as<Rs>(Is))), ...);
      else
        (add(result, message.get_as<Rs>(Is), &message), ...);
    } else {
      auto inputs = [&] {
        if constexpr (std::is_invocable_v<MapRequest&, const Rs&...>) {
          if (!movable)
            return call_mapping(to_inputs_, message.get_as<Rs>(Is)...);
        }
        // A message copies its values when they are changed while shared.
        auto own = movable ? std::move(message) : message;
        if constexpr (std::is_invocable_v<MapRequest&, Rs...>)
          return call_mapping(to_inputs_, std::move(own.template get_mutable_as<Rs>(Is))...);
        else
          return call_mapping(to_inputs_, own.template get_mutable_as<Rs>(Is)...);
      }();
      if (!inputs)
        return std::move(inputs.error());
      std::apply(
          [&](auto&... values) {
            inspect_values(true, result, values...);
            (add(result, std::move(values)), ...);
          },
          *inputs);
    }
    return {};
  }

  template <std::size_t... Is, std::size_t... Js>
  caf::expected<caf::message> encode([[maybe_unused]] std::span<operand> outputs,
                                     [[maybe_unused]] const caf::message& request,
                                     std::index_sequence<Is...>, std::index_sequence<Js...>) {
    if constexpr (std::is_same_v<MapReply, no_mapping>) {
      return caf::make_message(carrier<Os>::unpack(std::move(outputs[Is]))...);
    } else {
      auto values = [&] {
        if constexpr (reply::takes_request)
          return call_mapping(to_reply_, carrier<Os>::unpack(std::move(outputs[Is]))...,
                              request.get_as<Rs>(Js)...);
        else
          return call_mapping(to_reply_, carrier<Os>::unpack(std::move(outputs[Is]))...);
      }();
      if (!values)
        return std::move(values.error());
      return std::apply([](auto&... xs) { return caf::make_message(std::move(xs)...); }, *values);
    }
  }

  MapRequest to_inputs_;
  MapReply to_reply_;
};

} // namespace compute::detail
