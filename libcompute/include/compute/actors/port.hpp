#pragma once

#include "compute/actors/tasks.hpp"

namespace compute {

namespace detail {

/// The type of a value in a pipeline.
struct port_type {
  using kind = value_layout;

  kind is;
  form where;
  const std::type_info* name;
  std::size_t element_size;
};

template <class Tuple>
struct carried_part;

template <class... Ts>
struct carried_part<std::tuple<Ts...>> {
  using type = concatenated<std::conditional_t<is_carried<Ts>, std::tuple<Ts>, std::tuple<>>...>;
};

template <class Tuple>
using carried = typename carried_part<Tuple>::type;

template <class T>
constexpr port_type::kind kind_of() {
  if constexpr (requires { typename carrier<T>::single; })
    return port_type::kind::single;
  else
    return layout_of<T>;
}

template <class T>
port_type port_type_of() {
  return {kind_of<T>(), carrier<T>::where, &typeid(T), sizeof(typename carrier<T>::element)};
}

template <class... Ts>
std::vector<port_type> port_types(std::tuple<Ts...>*) {
  return {port_type_of<Ts>()...};
}

/// Tells whether a value can go where `To` is wanted: it holds the same elements in another form.
template <class From, class To>
constexpr bool fits() {
  using kind = port_type::kind;
  constexpr auto from = kind_of<From>();
  constexpr auto to = kind_of<To>();
  return std::is_same_v<typename carrier<From>::element, typename carrier<To>::element> &&
         (from == to || (is_shaped<From> && (is_shaped<To> || to == kind::array)) ||
          (from == kind::array && to == kind::tensor));
}

} // namespace detail

/// Stands for a value that each request has: one of its inputs, a constant, or a stage's result.
template <class T>
class port {
public:
  /// Returns the same value in another form, for the reply.
  template <class U>
  port<U> as() const {
    static_assert(detail::fits<T, U>(),
                  "compute::port::as: both forms must hold the same elements");
    return detail::access::make<port<U>>(state_);
  }

private:
  friend detail::access;

  /// The pipeline or recording, and the value's index there.
  std::pair<std::weak_ptr<void>, std::size_t> state_;
};

namespace detail {

template <class... Ts>
std::tuple<port<Ts>...> make_ports(const std::shared_ptr<void>& owner, std::size_t first,
                                   std::tuple<Ts...>*) {
  return [&]<std::size_t... Is>(std::index_sequence<Is...>) {
    return std::tuple<port<Ts>...>{access::make<port<Ts>>(std::pair{owner, first + Is})...};
  }
  (std::index_sequence_for<Ts...>{});
}

} // namespace detail

} // namespace compute
