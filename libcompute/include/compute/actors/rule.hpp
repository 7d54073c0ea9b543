#pragma once

#include "compute/actors/callable.hpp"
#include "compute/values/pixel_format.hpp"

#include <optional>
#include <typeindex>
#include <variant>
#include <vector>

namespace compute::detail {

using rule_value = std::variant<std::size_t, nd_range, image_shape>;

/// A size, range or shape: absent, a constant, or a function of the request.
struct rule {
  std::optional<rule_value> constant{};
  /// Gets the addresses of values whose types start with `parameters`.
  std::function<rule_value(const void* const*)> function{};
  std::vector<const std::type_info*> parameters{};

  bool given() const noexcept { return constant || function; }
};

template <class Value, class F, class... Ts, std::size_t... Is>
rule function_rule(F function, std::tuple<Ts...>*, std::index_sequence<Is...>) {
  return {.function = [function]([[maybe_unused]] const void* const* values) mutable -> rule_value {
            return static_cast<Value>(function(*static_cast<const Ts*>(values[Is])...));
          },
          .parameters = {&typeid(Ts)...}};
}

template <class Value, class T>
rule make_rule(T given) {
  if constexpr (std::is_convertible_v<T, Value>) {
    return {.constant = static_cast<Value>(given)};
  } else {
    static_assert(plain_callable<T>,
                  "compute: a size or range is a value, or a function that names "
                  "its parameter types (no auto)");
    using parameters = typename callable<T>::parameters;
    return function_rule<Value>(std::move(given), static_cast<parameters*>(nullptr),
                                std::make_index_sequence<std::tuple_size_v<parameters>>{});
  }
}

} // namespace compute::detail
