#include "cluster/network/socket.hpp"

#include <algorithm>
#include <cerrno>
#include <climits>

#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace compute::detail {

namespace {

/// Returns zero or an `errno`.
int connect_to(int fd, const addrinfo& address, std::chrono::steady_clock::time_point limit) {
  if (::connect(fd, address.ai_addr, address.ai_addrlen) != 0 && errno != EINPROGRESS)
    return errno;
  if (!await_socket(fd, POLLOUT, limit))
    return ETIMEDOUT;
  int result = 0;
  socklen_t size = sizeof result;
  return ::getsockopt(fd, SOL_SOCKET, SO_ERROR, &result, &size) == 0 ? result : errno;
}

} // namespace

owned_socket::~owned_socket() {
  if (fd_ >= 0)
    ::close(fd_);
}

bool await_socket(int fd, short events, std::chrono::steady_clock::time_point limit) {
  for (pollfd wanted{fd, events, 0};;) {
    const std::int64_t left =
        std::chrono::ceil<std::chrono::milliseconds>(limit - std::chrono::steady_clock::now())
            .count();
    const int ready =
        ::poll(&wanted, 1, static_cast<int>(std::clamp<std::int64_t>(left, 0, INT_MAX)));
    if (ready >= 0 || errno != EINTR)
      return ready > 0;
  }
}

owned_socket connect_within(const host_and_port& address, std::chrono::nanoseconds timeout) {
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  addrinfo* first = nullptr;
  if (::getaddrinfo(address.host.c_str(), std::to_string(address.port).c_str(), &wanted, &first) !=
      0)
    first = nullptr;
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> found{first, ::freeaddrinfo};
  std::int64_t left = 0;
  for (const auto* next = first; next != nullptr; next = next->ai_next)
    ++left;
  const auto limit = std::chrono::steady_clock::now() + timeout;
  bool timed_out = false;
  for (const auto* next = first; next != nullptr; next = next->ai_next) {
    owned_socket socket{::socket(next->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)};
    // An address that stays silent leaves time for the others.
    const auto now = std::chrono::steady_clock::now();
    const int result = connect_to(socket.fd(), *next, now + (limit - now) / left--);
    if (result == 0)
      return socket;
    timed_out = timed_out || result == ETIMEDOUT;
  }
  throw failure{errc::unreachable, timed_out
                                       ? "it does not answer"
                                       : "the host is unknown, or nothing listens at the port"};
}

} // namespace compute::detail
