#pragma once

#include "cluster/network/channel.hpp"

/// What the tests and the fuzzer use in place of a socket.
namespace test {

namespace wire = compute::detail::wire;

struct mock_line final : compute::detail::connection {
  void write(compute::detail::frame_kind, std::span<const std::byte> head,
             std::span<const std::byte> tail) override {
    auto& frame = frames.emplace_back(head.begin(), head.end());
    frame.insert(frame.end(), tail.begin(), tail.end());
  }

  std::size_t backlog() const override {
    std::size_t bytes = 0;
    for (const auto& frame : frames)
      bytes += frame.size();
    return bytes;
  }

  void remind(std::chrono::nanoseconds) override {}

  void close(const compute::detail::failure&) override { closed = true; }

  wire::bytes take() {
    auto frame = std::move(frames.front());
    frames.pop_front();
    return frame;
  }

  std::deque<wire::bytes> frames;
  bool closed = false;
};

/// One end of a channel, which keeps all that arrives.
struct mock_peer final : compute::detail::channel::receiver {
  using channel = compute::detail::channel;

  explicit mock_peer(const std::shared_ptr<compute::detail::task_queue>& queue)
      : ends{std::make_shared<channel>(line, *this, queue, helper)} {}

  bool has_room(std::size_t bytes) const override { return is_willing && bytes <= room; }

  channel::allocator expect(wire::envelope&, std::size_t) override {
    return [](std::size_t, std::size_t bytes) { return compute::detail::allocate_host(bytes, {}); };
  }

  void receive(wire::envelope whole) override { arrived.push_back(std::move(whole)); }

  void declined(wire::envelope, const compute::detail::failure& reason) override {
    throw compute::detail::failure{reason};
  }

  mock_line line;
  compute::detail::thread_pool helper{1};
  std::shared_ptr<channel> ends;
  std::vector<wire::envelope> arrived;
  bool is_willing = true;
  std::size_t room = SIZE_MAX;
};

} // namespace test
