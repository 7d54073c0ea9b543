#include "cluster/group/executor.hpp"

#include "engine/engine.hpp"

namespace compute::detail {

namespace {

report results_of(std::vector<output>& planned, job_plan& plan, bool ends) {
  report result{.answers = true, .ends = ends};
  try {
    result.outputs.reserve(planned.size());
    for (auto& next : planned)
      result.outputs.push_back(complete(next, plan));
  } catch (...) {
    result.outputs.clear();
    result.error = current_failure();
  }
  return result;
}

/// Returns the bytes of the resident outputs that no input had.
std::size_t new_resident_bytes(const job_plan& plan) {
  std::size_t bytes = 0;
  for (const auto& memory : plan.slots)
    bytes += memory.resident && memory.use == usage::overwrite ? memory.kind.bytes : 0;
  return bytes;
}

class device_executor final : public executor {
public:
  explicit device_executor(std::shared_ptr<const planner> behavior)
      : planner_{std::move(behavior)} {}

  std::weak_ptr<job> submit(assignment next) override {
    const auto subject = std::make_shared<job>(planner_->owner);
    subject->ticket = next.values.ticket;
    auto& plan = subject->plan;
    auto outputs = planner_->plan(next.values, plan);
    if (next.reserve)
      next.reserve(plan.transient_bytes(), new_resident_bytes(plan));
    if (next.into.data != nullptr && outputs.front().slot) {
      if (auto& result = plan.slots[*outputs.front().slot].result; result.bytes == next.into.bytes)
        result = std::move(next.into);
    }
    const bool is_awaited = std::any_of(outputs.begin(), outputs.end(),
                                        [](const output& x) { return x.needs_completion(); }) ||
                            (outputs.empty() && !plan.changes_resident());
    auto early = is_awaited ? report{} : results_of(outputs, plan, false);
    subject->on_done = [tell = next.tell, outputs = std::move(outputs),
                        is_awaited](job& ended) mutable {
      if (ended.error || !is_awaited)
        tell({.answers = is_awaited, .ends = true, .error = ended.error});
      else
        tell(results_of(outputs, ended.plan, true));
    };
    planner_->owner->admit(subject);
    early.gated = subject->gated;
    if (early.answers || early.gated)
      next.tell(std::move(early));
    return subject;
  }

  void flush(bool lone) override {
    // A miss costs the whole poll time, so some requests pass before the next try.
    if (!lone || ++since_miss_ < pause_after_miss)
      planner_->owner->flush();
    else if (!planner_->owner->flush_and_poll())
      since_miss_ = 0;
  }

  bool is_available() const override { return !planner_->owner->lost(); }

  void check_available() const override {
    if (!is_available())
      throw context_lost();
  }

  location place() const override { return {planner_->owner}; }

private:
  static constexpr std::size_t pause_after_miss = 8;

  std::shared_ptr<const planner> planner_;
  std::size_t since_miss_ = pause_after_miss;
};

} // namespace

std::shared_ptr<executor> make_device_executor(std::shared_ptr<const planner> behavior) {
  return std::make_shared<device_executor>(std::move(behavior));
}

void abandon(const std::weak_ptr<job>& submitted, const failure& reason) {
  if (const auto subject = submitted.lock()) {
    subject->plan.owner->cancel(subject, reason);
    subject->plan.owner->flush();
  }
}

} // namespace compute::detail
