// The queue that brings functions to an actor's thread.

#include "support/fixture.hpp"

#include "actors/task_queue.hpp"

namespace test {
namespace {

struct owner_state {
  caf::actor handle;
  std::shared_ptr<detail::task_queue> queue;
  bool ended = false;
};

/// Loses its only handle while it is being woken, as it can when its thread is the quicker one.
class dropped_owner final : public caf::event_based_actor {
public:
  dropped_owner(caf::actor_config& config, owner_state* state)
      : caf::event_based_actor{config}, state_{state} {}

#if CAF_MAJOR_VERSION >= 1
  bool enqueue(caf::mailbox_element_ptr, caf::scheduler*) override {
    state_->handle = nullptr;
    return true;
  }
#else
  void enqueue(caf::mailbox_element_ptr, caf::execution_unit*) override {
    state_->handle = nullptr;
  }
#endif

  void on_exit() override {
    state_->queue->close();
    state_->ended = true;
  }

private:
  owner_state* state_;
};

TEST_CASE("an actor ends properly when the thread that wakes it is left with its last handle") {
  owner_state state;
  state.handle = shared().system.spawn<dropped_owner, caf::lazy_init>(&state);
  state.queue = std::make_shared<detail::task_queue>(state.handle.address());
  const auto held = std::make_shared<int>();
  state.queue->post([held] {});
  CHECK(state.ended);
  CHECK(held.use_count() == 1);
}

} // namespace
} // namespace test
