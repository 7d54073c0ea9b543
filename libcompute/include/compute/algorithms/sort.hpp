#pragma once

#include "compute/algorithms/algorithm.hpp"

namespace compute {

/// In both orders, equal keys keep their order, -0 equals 0, and NaN comes last.
enum class sort_order : std::uint8_t { ascending, descending };

namespace detail {

inline void add_option(algorithm_spec& to, sort_order order) {
  to.set("order", order);
}

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_sort(const Options&... options) const {
  if constexpr (!detail::require_same_numbers<X, Y>()) {
    return spawn_sort<float>();
  } else {
    const auto typed =
        detail::adapter_for<detail::message_type<Y>, detail::message_type<X>>(options...);
    return run_spawn(
        typed, detail::algorithm_task(detail::describe_arrays<X, Y, sort_order>("sort", options...),
                                      typed));
  }
}

template <template <class> class Result>
template <class Keys, class Values, class... Options>
auto basic_manager<Result>::spawn_sort_by_key(const Options&... options) const {
  if constexpr (!detail::require_same_numbers<Keys, Keys>()) {
    return spawn_sort_by_key<float, float>();
  } else {
    constexpr auto size = sizeof(typename detail::carrier_of<Values>::element);
    static_assert(size == 4 || size == 8, "compute::spawn_sort_by_key: a value has 4 or 8 bytes");
    using keys = detail::message_type<Keys>;
    using values = detail::message_type<Values>;
    const auto typed = detail::adapter_for<std::tuple<keys, values>, keys, values>(options...);
    auto spec = detail::describe_algorithm<keys, keys, sort_order>("sort", options...);
    spec.types.push_back({{element_kind::structure, size}, detail::carrier_of<Values>::where});
    return run_spawn(typed, detail::algorithm_task(std::move(spec), typed));
  }
}

} // namespace compute
