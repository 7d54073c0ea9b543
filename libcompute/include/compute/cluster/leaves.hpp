#pragma once

#include "compute/actors/actor.hpp"
#include "compute/actors/message_adapter.hpp"
#include "compute/actors/value_form.hpp"

/// Takes the values of any request or reply apart into operands, which travel bit for bit.
namespace compute::detail {

struct any_field {
  template <class T>
  operator T() const;
};

template <class T, class... Fields>
constexpr std::size_t count_fields() {
  if constexpr (requires { T{Fields{}..., any_field{}}; })
    return count_fields<T, Fields..., any_field>();
  else
    return sizeof...(Fields);
}

/// Returns references to the members of a struct.
template <class T>
auto members_of(T& value) {
  static_assert(
      std::is_aggregate_v<T>,
      "compute: what goes to another node is made of a kernel's types, bool, std::string, "
      "tuples, and structs of these without constructors");
  constexpr auto count = count_fields<T>();
  static_assert(count <= 8, "compute: a struct that goes to another node has at most 8 members");
  // clang-format off
  if constexpr (count == 1) { auto& [a] = value; return std::tie(a); }
  if constexpr (count == 2) { auto& [a, b] = value; return std::tie(a, b); }
  if constexpr (count == 3) { auto& [a, b, c] = value; return std::tie(a, b, c); }
  if constexpr (count == 4) { auto& [a, b, c, d] = value; return std::tie(a, b, c, d); }
  if constexpr (count == 5) { auto& [a, b, c, d, e] = value; return std::tie(a, b, c, d, e); }
  if constexpr (count == 6) { auto& [a, b, c, d, e, f] = value; return std::tie(a, b, c, d, e, f); }
  if constexpr (count == 7) { auto& [a, b, c, d, e, f, g] = value; return std::tie(a, b, c, d, e, f, g); }
  if constexpr (count == 8) { auto& [a, b, c, d, e, f, g, h] = value; return std::tie(a, b, c, d, e, f, g, h); }
  // clang-format on
}

/// Calls `visit` with each ticket, and with each value that has a `carrier`. A stand-in for a bool
/// or a string is copied back if `Assigns`.
template <bool Assigns, class T, class Visit>
void for_each_leaf(T& value, Visit& visit) {
  if constexpr (std::is_empty_v<T>) {
    return;
  } else if constexpr (std::is_same_v<T, bool>) {
    std::uint8_t number = value ? 1 : 0;
    visit(number);
    value = number != 0;
  } else if constexpr (std::is_same_v<T, std::string>) {
    std::vector<char> letters{value.begin(), value.end()};
    visit(letters);
    if constexpr (Assigns)
      value.assign(letters.begin(), letters.end());
  } else if constexpr (std::is_same_v<T, ticket> || element<T> ||
                       !requires { typename carrier<T>::single; }) {
    visit(value);
  } else if constexpr (requires { std::tuple_size<T>::value; }) {
    std::apply([&](auto&... parts) { (for_each_leaf<Assigns>(parts, visit), ...); }, value);
  } else {
    auto members = members_of(value);
    for_each_leaf<Assigns>(members, visit);
  }
}

template <class Tuple>
std::vector<value_form> leaf_forms() {
  std::vector<value_form> forms;
  auto add = [&]<class T>(T&) {
    if constexpr (!std::is_same_v<T, ticket>)
      forms.push_back(form_of<T>());
  };
  Tuple model{};
  for_each_leaf<false>(model, add);
  return forms;
}

template <class Tuple>
request_values to_leaves(Tuple values) {
  request_values result;
  auto add = [&]<class T>(T& value) {
    if constexpr (std::is_same_v<T, ticket>)
      result.ticket = access::state(value);
    else
      result.inputs.push_back(carrier<T>::pack(std::move(value)));
  };
  for_each_leaf<false>(values, add);
  return result;
}

template <class Tuple>
Tuple from_leaves(std::span<operand> leaves, const std::shared_ptr<ticket_state>& state = nullptr) {
  auto take = [&, next = leaves.begin()]<class T>(T& value) mutable {
    if constexpr (!std::is_same_v<T, ticket>)
      value = carrier<T>::unpack(std::move(*next++));
    else if (state)
      access::state(value) = state;
  };
  Tuple values{};
  for_each_leaf<true>(values, take);
  return values;
}

} // namespace compute::detail
