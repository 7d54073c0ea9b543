#include "cluster/group/executor.hpp"

#include "engine/engine.hpp"

namespace compute::detail {

namespace {

class device_executor final : public executor {
public:
  explicit device_executor(std::shared_ptr<const planner> behavior)
      : planner_{std::move(behavior)} {}

  std::weak_ptr<job> submit(submission next) override {
    const auto tell = next.tell;
    auto [subject, known] = detail::submit(*planner_, std::move(next));
    if (known.answers || known.gated)
      tell(std::move(known));
    return subject;
  }

  void flush(bool lone) override { flusher_.flush(*planner_->owner, lone); }

  bool is_available() const override { return !planner_->owner->lost(); }

  void check_available() const override {
    if (!is_available())
      throw context_lost();
  }

  location place() const override { return {planner_->owner}; }

private:
  std::shared_ptr<const planner> planner_;
  flusher flusher_;
};

} // namespace

std::shared_ptr<executor> make_device_executor(std::shared_ptr<const planner> behavior) {
  return std::make_shared<device_executor>(std::move(behavior));
}

} // namespace compute::detail
