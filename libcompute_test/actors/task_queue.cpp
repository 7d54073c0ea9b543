// The queue that brings functions to an actor's thread.

#include "support/fixture.hpp"

#include "actors/task_queue.hpp"

#include <latch>

namespace test {
namespace {

class queue_owner final : public caf::event_based_actor {
public:
  queue_owner(caf::actor_config& config, std::shared_ptr<detail::task_queue>* shown,
              std::latch* ended)
      : caf::event_based_actor{config}, queue_{std::make_shared<detail::task_queue>(address())},
        ended_{ended} {
    *shown = queue_;
  }

  caf::behavior make_behavior() override {
    return {[this](detail::signal) { queue_->run(); }};
  }

  void on_exit() override {
    queue_->close();
    ended_->count_down();
  }

private:
  std::shared_ptr<detail::task_queue> queue_;
  std::latch* ended_;
};

TEST_CASE("an actor ends properly when the thread that wakes it is left with its last handle") {
  constexpr int rounds = 3000;
  std::atomic<int> ran = 0;
  for (int round = 0; round < rounds; ++round) {
    std::shared_ptr<detail::task_queue> queue;
    std::latch ended{1};
    auto owner = shared().system.spawn<queue_owner>(&queue, &ended);
    queue->post([&ran, last = std::move(owner)] { ++ran; });
    ended.wait();
  }
  CHECK(ran == rounds);
}

} // namespace
} // namespace test
