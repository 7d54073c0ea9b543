#pragma once

// New contents for several buffers in one step. all.hpp leaves this header out, since a program may
// have its own `replacement`.

#include "compute/actors/buffer.hpp"
#include "compute/actors/value_form.hpp"

namespace compute {

/// Gives several buffers new contents in one step, while requests use them. Each request sees all
/// the old contents or all the new.
class replacement {
public:
  /// Notes new contents for `target`: a `std::vector`, `host_array` or `buffer` of its length.
  template <class T, class Values = std::vector<T>>
  replacement& add(const buffer<T>& target, Values values) {
    return note(target, std::move(values));
  }

  /// Does the same for a `matrix` or `tensor` in a buffer. `values` is one of the same shape.
  template <template <class> class Shaped, class T, class Values = Shaped<T>>
  requires detail::is_shaped<Shaped<buffer<T>>> replacement& add(const Shaped<buffer<T>>& target,
                                                                 Values values) {
    return note(target, std::move(values));
  }

  /// Makes all changes, or after an error none. It does not block: as with `buffer::write`, all
  /// later uses of the buffers see the new contents. This object is then empty.
  [[nodiscard]] caf::expected<void> commit() {
    return detail::replace(std::exchange(changes_, {}));
  }

private:
  template <class Target, class Values>
  replacement& note(const Target& target, Values values) {
    using element = typename detail::carrier<Target>::element;
    static_assert(std::is_same_v<element, typename detail::carrier<Values>::element> &&
                      detail::layout_of<Target> == detail::layout_of<Values>,
                  "compute::replacement::add: the values must be an array, matrix or tensor like "
                  "the target, with the same elements");
    changes_.push_back({detail::to_operand(target), detail::to_operand(std::move(values)),
                        sizeof(element), detail::carrier<Values>::where.resident});
    return *this;
  }

  std::vector<detail::new_contents> changes_;
};

} // namespace compute
