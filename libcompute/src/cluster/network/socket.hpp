#pragma once

#include "cluster/network/network.hpp"

#include <chrono>
#include <utility>

namespace compute::detail {

/// Closes a socket unless it was released.
class owned_socket {
public:
  explicit owned_socket(int opened) noexcept : fd_{opened} {}

  owned_socket(owned_socket&& other) noexcept : fd_{other.release()} {}

  ~owned_socket();

  int fd() const noexcept { return fd_; }

  int release() noexcept { return std::exchange(fd_, -1); }

private:
  int fd_;
};

/// Waits for one of poll's `events`, and tells whether it came before `limit`.
bool await_socket(int fd, short events, std::chrono::steady_clock::time_point limit);

/// Returns a connected socket that does not block, or throws a `failure`. The timeout starts once
/// the system's resolver has answered.
owned_socket connect_within(const host_and_port& address, std::chrono::nanoseconds timeout);

} // namespace compute::detail
