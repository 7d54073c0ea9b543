#pragma once

#include <utility>

namespace compute::detail {

/// The library's way into its handles, which keep their state in a private member `state_`.
struct access {
  template <class Handle>
  static auto& state(Handle& handle) noexcept {
    return handle.state_;
  }

  template <class Handle, class State>
  static Handle make(State&& state) {
    Handle handle;
    handle.state_ = std::forward<State>(state);
    return handle;
  }
};

} // namespace compute::detail
