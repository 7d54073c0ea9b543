#pragma once

#include "compute/runtime/host_image.hpp"

#include <any>
#include <cstring>

namespace compute::detail {

/// Converts a type that travels in messages to and from its untyped form. A specialization has
/// `element`, `where`, `pack` and `unpack`, and `lend` if it can be read without a copy.
/// This one is for single values: scalars, and in a pipeline whatever host stages exchange.
template <class T>
struct carrier {
  using element = T;
  using single = T;

  static constexpr form where{};

  static operand pack(T value) {
    const auto copy = std::make_shared<T>(std::move(value));
    return {.host = {copy, reinterpret_cast<std::byte*>(copy.get()), sizeof(T)}};
  }

  static T unpack(operand&& value) {
    if constexpr (compute::element<T>) {
      T result;
      std::memcpy(static_cast<void*>(&result), value.host.data, sizeof(T));
      return result;
    } else {
      auto& held = *static_cast<T*>(value.host.owner.get());
      return is_unshared(value.host) ? std::move(held) : T{held};
    }
  }
};

template <compute::element T>
struct carrier<std::vector<T>> {
  using element = typename carrier<T>::element;

  static constexpr form where{.make = make_vector<T>};

  static operand pack(std::vector<T> values) {
    return {.host = share_vector(std::make_shared<std::vector<T>>(std::move(values)))};
  }

  /// Refers to a vector that `owner` keeps alive and others may be reading.
  static operand lend(const std::vector<T>& values, std::shared_ptr<void> owner) {
    auto* const data = reinterpret_cast<std::byte*>(const_cast<T*>(values.data()));
    return {.host = {std::move(owner), data, values.size() * sizeof(T)}};
  }

  static std::vector<T> unpack(operand&& value) { return take_vector<T>(std::move(value.host)); }
};

template <class T>
struct carrier<host_array<T>> {
  using element = T;

  static constexpr form where{};

  static operand pack(host_array<T> values) {
    auto& memory = access::state(values);
    memory.exclusive = is_unshared(memory);
    return {.host = std::move(memory)};
  }

  static host_array<T> unpack(operand&& value) {
    return access::make<host_array<T>>(std::move(value.host));
  }
};

template <>
struct carrier<host_image> {
  using element = std::byte;

  static constexpr form where{.image = true};

  static operand pack(host_image value) {
    auto& [bytes, shape, row_pitch] = access::state(value);
    return {carrier<host_array<std::byte>>::pack(std::move(bytes)).host, {}, shape, row_pitch};
  }

  static host_image unpack(operand&& value) {
    host_image result;
    auto& [bytes, shape, row_pitch] = access::state(result);
    shape = value.shape;
    row_pitch = std::max(value.pitch, shape.size[0] * shape.format.size());
    bytes = carrier<host_array<std::byte>>::unpack(std::move(value));
    return result;
  }
};

/// What `X` in a role stands for in a message: an element type means a vector of it.
template <class X>
using message_type = std::conditional_t<element<X>, std::vector<X>, X>;

template <class T>
operand to_operand(T value) {
  return carrier<T>::pack(std::move(value));
}

template <class T>
T from_any(std::any&& value) {
  return carrier<T>::unpack(std::any_cast<operand>(std::move(value)));
}

/// Tells whether the array that `X` names in a role holds `half` or `bfloat16`.
template <class X>
concept holds_narrow = is_narrow(element_type_of<typename carrier<message_type<X>>::element>);

} // namespace compute::detail
