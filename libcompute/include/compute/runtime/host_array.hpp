#pragma once

#include "compute/runtime/operand.hpp"
#include "compute/values/access.hpp"
#include "compute/values/element.hpp"

#include <algorithm>

namespace compute {

/// An array in pooled host memory that the device reads at full speed. `make_host_array` gives one.
///
/// It is a value: copies share memory until one is used through a non-`const` member, which then
/// copies. So do not write through a pointer that you took before making a copy.
template <element T>
class host_array {
public:
  using value_type = T;

  host_array() = default;
  host_array(const host_array&) = default;
  host_array(host_array&& other) noexcept : state_{std::exchange(other.state_, {})} {}
  ~host_array() = default;

  host_array& operator=(host_array other) noexcept {
    state_ = std::move(other.state_);
    return *this;
  }

  std::size_t size() const noexcept { return state_.bytes / sizeof(T); }

  bool empty() const noexcept { return size() == 0; }

  const T* data() const noexcept { return reinterpret_cast<const T*>(state_.data); }

  const T* begin() const noexcept { return data(); }

  const T* end() const noexcept { return data() + size(); }

  const T& operator[](std::size_t index) const noexcept { return data()[index]; }

  /// Makes the memory this array's own first, as the other non-`const` members do.
  T* data() {
    detail::unshare(state_);
    return reinterpret_cast<T*>(state_.data);
  }

  T* begin() { return data(); }

  T* end() { return data() + size(); }

  /// Checks for sharing on every call. Loops are quicker over `std::span{array}`.
  T& operator[](std::size_t index) { return data()[index]; }

  friend bool operator==(const host_array& x, const host_array& y) {
    return std::equal(x.begin(), x.end(), y.begin(), y.end());
  }

private:
  friend detail::access;

  detail::host_memory state_;
};

} // namespace compute
