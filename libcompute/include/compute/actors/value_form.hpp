#pragma once

#include "compute/actors/carrier.hpp"

namespace compute::detail {

enum class value_layout : std::uint8_t { single, array, matrix, image };

/// One type of a request or reply, known at run time.
struct value_form {
  value_layout layout = value_layout::array;
  element_type type{};
  form where{};
};

/// The types of an actor's request and reply.
struct actor_forms {
  std::vector<value_form> inputs{};
  std::vector<value_form> results{};
};

template <class T>
value_form form_of() {
  constexpr auto layout = element<T>                ? value_layout::single
                          : carrier<T>::where.image ? value_layout::image
                                                    : requires(T value) {
    value.rows;
  }
  ? value_layout::matrix : value_layout::array;
  return {layout, element_type_of<typename carrier<T>::element>, carrier<T>::where};
}

} // namespace compute::detail
