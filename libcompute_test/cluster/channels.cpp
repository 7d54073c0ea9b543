// The order in which envelopes get through a channel.

#include "kernels.hpp"
#include "mock_line.hpp"

#include <future>

namespace test {

namespace {

constexpr std::size_t kib = 1024;

struct two_ends {
  void send(std::uint64_t id, std::size_t bytes) {
    sender.ends->send(
        {.id = id, .values = {wire::on_host(detail::to_operand(iota<std::int32_t>(bytes / 4)))}});
  }

  /// Carries a frame each way, and waits for the allocation that this may start.
  void step() {
    if (!sender.line.frames.empty())
      receiver.ends->on_frame(sender.line.take());
    std::promise<void> allocated;
    receiver.helper.post([&allocated] { allocated.set_value(); });
    allocated.get_future().wait();
    queue->run();
    if (!receiver.line.frames.empty())
      sender.ends->on_frame(receiver.line.take());
    sender.ends->pump();
  }

  /// Sends 4 MiB while eight envelopes of `bytes` are always under way, and checks that it arrives.
  void expect_to_pass_traffic(std::size_t bytes) {
    std::uint64_t others = 0;
    std::size_t seen = 0;
    for (int turn = 0; turn < 400; ++turn) {
      while (others < seen + 8)
        send(++others, bytes);
      if (turn == 5)
        send(0, 4096 * kib);
      step();
      for (const auto& next : std::exchange(receiver.arrived, {})) {
        ++seen;
        if (next.id != 0)
          continue;
        const auto& contents = next.values.at(0).host;
        const auto* const first = reinterpret_cast<const std::int32_t*>(contents.data);
        CHECK((ints(first, first + contents.bytes / 4) == iota<std::int32_t>(1024 * kib)));
        return;
      }
    }
    FAIL_CHECK("the large envelope has not arrived");
  }

  std::shared_ptr<detail::task_queue> queue = std::make_shared<detail::task_queue>();
  mock_peer sender{queue};
  mock_peer receiver{queue};
};

TEST_CASE("a large envelope gets through steady traffic of smaller ones") {
  for (const auto bytes : {200 * kib, 512 * kib}) {
    CAPTURE(bytes);
    two_ends{}.expect_to_pass_traffic(bytes);
  }
}

TEST_CASE("only a few offers pass one that has no room") {
  two_ends both;
  both.receiver.room = 1024 * kib;
  both.send(0, 4096 * kib);
  for (std::uint64_t id = 1; id <= 20; ++id)
    both.send(id, 512 * kib);
  for (int turn = 0; turn < 200; ++turn)
    both.step();
  CHECK(both.receiver.arrived.size() == 8);
  both.receiver.room = SIZE_MAX;
  both.receiver.ends->review_offers();
  for (int turn = 0; turn < 200; ++turn)
    both.step();
  CHECK(both.receiver.arrived.size() == 21);
}

} // namespace

} // namespace test
