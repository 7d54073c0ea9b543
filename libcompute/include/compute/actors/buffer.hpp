#pragma once

#include "compute/actors/carrier.hpp"
#include "compute/actors/memory_operations.hpp"

namespace compute {

/// An array on a device. It is a reference: copies and slices alias the same memory, which is freed
/// after the last handle and the last use. `buffer<std::byte>` is the untyped form.
///
/// No member blocks. Uses of a buffer take effect in the order of the calls, and of admission at
/// actors. A change that fails after its call has returned is reported to the next user of the
/// buffer, until all of it is overwritten.
template <element T>
class buffer {
public:
  using value_type = T;

  /// Returns the number of elements. A default-constructed handle has none.
  std::size_t size() const noexcept { return state_.root ? state_.bytes / sizeof(T) : 0; }

  bool empty() const noexcept { return size() == 0; }

  // -- views ------------------------------------------------------------------------------------

  /// Returns a view of `count` elements from index `first`.
  [[nodiscard]] caf::expected<buffer> slice(std::size_t first, std::size_t count) const {
    return typed<T>(detail::slice(run(first, count)));
  }

  /// Returns the same bytes as elements of type `U`.
  template <element U>
  [[nodiscard]] caf::expected<buffer<U>> reinterpret() const {
    return typed<U>(detail::reinterpret(state_, sizeof(U)));
  }

  // -- changes ----------------------------------------------------------------------------------

  /// Writes `values` from index `first`.
  [[nodiscard]] caf::expected<void> write(std::vector<T> values, std::size_t first = 0) const {
    const auto to = run(first, values.size());
    return detail::write(to, detail::to_operand(std::move(values)));
  }

  /// Writes `values` from index `first`.
  [[nodiscard]] caf::expected<void> write(host_array<T> values, std::size_t first = 0) const {
    const auto to = run(first, values.size());
    return detail::write(to, detail::to_operand(std::move(values)));
  }

  /// Writes a copy of `values` from index `first`.
  template <class U, std::size_t N>
  requires std::same_as<const U, const T>
  [[nodiscard]] caf::expected<void> write(std::span<U, N> values, std::size_t first = 0) const {
    return write(std::vector(values.begin(), values.end()), first);
  }

  /// Writes a block from values without gaps.
  [[nodiscard]] caf::expected<void> write_block(const array_block& to,
                                                std::vector<T> values) const {
    return detail::write(select(to), detail::to_operand(std::move(values)));
  }

  /// Sets every element.
  [[nodiscard]] caf::expected<void> fill(const T& value) const {
    return detail::fill(state_, std::as_bytes(std::span{&value, 1}));
  }

  /// Copies all of `from` to index `first`. The two may overlap.
  [[nodiscard]] caf::expected<void> copy_from(const buffer& from, std::size_t first = 0) const {
    return detail::copy(from.run(0, from.size()), run(first, from.size()));
  }

  /// Copies a block of `from` to one of the same size here.
  [[nodiscard]] caf::expected<void> copy_block_from(const buffer& from,
                                                    const array_block& from_block,
                                                    const array_block& to_block) const {
    return detail::copy(from.select(from_block), select(to_block));
  }

  /// Returns a new buffer with the same contents.
  [[nodiscard]] caf::expected<buffer> clone() const { return typed<T>(detail::clone(state_)); }

  // -- results ----------------------------------------------------------------------------------

  /// Gives all elements.
  pending<std::vector<T>> read() const { return read(0, size()); }

  /// Gives `count` elements from index `first`.
  pending<std::vector<T>> read(std::size_t first, std::size_t count) const {
    return read_vector(run(first, count), true);
  }

  /// Gives a block's elements, without gaps.
  pending<std::vector<T>> read_block(const array_block& from) const {
    return read_vector(select(from), true);
  }

  /// Fills `into` from index `first`. Its memory must stay until the result has arrived, and is not
  /// touched after that, even if it is an error.
  pending<void> read_into(std::span<T> into, std::size_t first = 0) const {
    return {detail::read_into(run(first, into.size()), std::as_writable_bytes(into)), nullptr};
  }

  /// Reads the contents as they are, without waiting for work that is still held on the host.
  pending<std::vector<T>> read_unordered() const { return read_vector(run(0, size()), false); }

  /// Completes when all earlier changes have, and reports a failure among them.
  pending<void> ready() const { return {detail::ready(state_), nullptr}; }

  /// Tells whether two handles name the same memory.
  friend bool operator==(const buffer& x, const buffer& y) noexcept { return x.state_ == y.state_; }

private:
  friend detail::access;

  detail::selection run(std::size_t first, std::size_t count) const {
    return {state_, sizeof(T), first, count};
  }

  detail::selection select(const array_block& block) const {
    return {.memory = state_, .element_size = sizeof(T), .block = block};
  }

  static pending<std::vector<T>> read_vector(const detail::selection& from, bool ordered) {
    return {detail::read(from, {.make = detail::make_vector<T>, .ordered = ordered}),
            detail::from_any<std::vector<T>>};
  }

  template <class U>
  static caf::expected<buffer<U>> typed(caf::expected<detail::device_memory> memory) {
    if (!memory)
      return std::move(memory.error());
    return detail::access::make<buffer<U>>(std::move(*memory));
  }

  detail::device_memory state_;
};

template <class T>
struct detail::carrier<buffer<T>> {
  using element = T;

  static constexpr form where{.resident = true};

  static operand pack(buffer<T> value) { return {.resident = std::move(access::state(value))}; }

  static buffer<T> unpack(operand&& value) {
    return access::make<buffer<T>>(std::move(value.resident));
  }
};

} // namespace compute
