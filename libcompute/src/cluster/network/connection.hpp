#pragma once

#include "compute/values/errc.hpp"

#include <chrono>
#include <span>

namespace compute::detail {

/// How often connections are looked after.
constexpr std::chrono::milliseconds tick_time{250};

/// No frame is larger.
constexpr std::size_t max_frame = std::size_t{1} << 20;

enum class frame_kind : std::uint8_t { handshake, message };

/// The way to another node. Only the network's thread uses it.
class connection {
public:
  virtual ~connection() = default;

  /// Sends one frame that holds `head` and then `tail`.
  virtual void write(frame_kind kind, std::span<const std::byte> head,
                     std::span<const std::byte> tail = {}) = 0;

  /// Returns the bytes that the socket has not taken yet.
  virtual std::size_t backlog() const = 0;

  /// Has its endpoint's `on_reminder` called after a time, which should be short.
  virtual void remind(std::chrono::nanoseconds delay) = 0;

  /// Drops the connection. Its endpoint hears of that later.
  virtual void close(const failure& reason) = 0;
};

/// What talks through a connection. A `failure` from one of its members closes that.
class endpoint {
public:
  virtual ~endpoint() = default;

  /// `line` is valid until `on_closed`.
  virtual void on_open(connection& line) = 0;

  virtual void on_frame(frame_kind kind, std::span<const std::byte> payload) = 0;

  /// The backlog has shrunk.
  virtual void on_writable() = 0;

  virtual void on_tick() = 0;

  /// This or another connection of the network has asked for it.
  virtual void on_reminder() {}

  virtual void on_closed(const failure& reason) noexcept = 0;
};

} // namespace compute::detail
