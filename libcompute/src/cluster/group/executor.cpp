#include "cluster/group/executor.hpp"

#include "actors/warm_up.hpp"
#include "algorithms/splitter.hpp"
#include "engine/engine.hpp"

namespace compute::detail {

namespace {

class device_executor final : public executor {
public:
  device_executor(std::shared_ptr<const planner> behavior, terms usual)
      : planner_{std::move(behavior)}, terms_{std::move(usual)} {}

  std::weak_ptr<job> submit(submission next) override {
    const auto tell = next.tell;
    next.on = &terms_;
    auto [subject, known] = detail::submit(*planner_, std::move(next));
    if (known.answers || known.gated)
      tell(std::move(known));
    return subject;
  }

  void flush(bool lone) override { flusher_.flush(*planner_->owner, lone); }

  void check(const request_values& values) const override {
    auto borrowed = borrow(values);
    job_plan unused{planner_->owner};
    planner_->plan(borrowed, unused);
  }

  void warm_up(message_adapter& typed, std::span<const caf::message> examples) override {
    auto uncounted = terms_;
    uncounted.record = nullptr;
    run_examples(typed, examples, *planner_, uncounted);
  }

  bool is_available() const override { return !planner_->owner->lost(); }

  void check_available() const override {
    if (!is_available())
      throw context_lost();
  }

  location place() const override { return {planner_->owner}; }

private:
  std::shared_ptr<const planner> planner_;
  terms terms_;
  flusher flusher_;
};

} // namespace

void executor::warm_up(message_adapter& typed, std::span<const caf::message> examples) {
  run_examples(typed, examples, [this](submission next) {
    submit(std::move(next));
    flush(false);
  });
}

std::shared_ptr<executor> make_device_executor(std::shared_ptr<const planner> behavior,
                                               terms usual) {
  return std::make_shared<device_executor>(std::move(behavior), std::move(usual));
}

} // namespace compute::detail
