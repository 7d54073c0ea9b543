#include "actors/submit.hpp"

#include "compute/actors/spawn_arguments.hpp"
#include "engine/engine.hpp"

namespace compute::detail {

namespace {

report answer_with(std::span<output> planned, job_plan& plan, bool ends) {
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

/// Tells whether the answer needs the device's results, or can only mean that the work has run.
bool is_awaited(const std::vector<output>& planned, const job_plan& plan) {
  if (planned.empty())
    return !plan.changes_resident();
  return std::any_of(planned.begin(), planned.end(),
                     [](const output& x) { return x.needs_completion(); });
}

struct request_job : job {
  using job::job;

  static void report_end(job& ended) {
    auto news = take_report(ended);
    if (const auto tell = std::exchange(static_cast<request_job&>(ended).tell, nullptr))
      tell(std::move(news));
  }

  std::vector<output> outputs;
  std::function<void(report)> tell;
  load_charge charge;
  bool awaited = true;
};

} // namespace

terms terms_for(const actor_options& options, std::shared_ptr<actor_record> record) {
  if (const auto& rule = options.batching;
      rule && (rule->most == 0 || rule->wait.count() < 0 || rule->wait > std::chrono::minutes{1}))
    throw failure{errc::invalid_argument,
                  "batching takes at least one request, and a wait from zero to one minute"};
  return {.priority = options.priority, .batching = options.batching, .record = std::move(record)};
}

report take_report(job& ended) {
  auto& self = static_cast<request_job&>(ended);
  self.charge.release();
  return self.awaited && !self.error
             ? answer_with(self.outputs, self.plan, true)
             : report{.answers = self.awaited, .ends = true, .error = self.error};
}

admission submit(const planner& behavior, submission next) {
  const auto subject = std::make_shared<request_job>(behavior.owner);
  subject->label = behavior.label;
  subject->ticket = next.values.ticket;
  auto& plan = subject->plan;
  auto outputs = behavior.plan(next.values, plan);
  if (next.load)
    subject->charge.take(std::move(next.load), plan.transient_bytes());
  if (next.reserve)
    next.reserve(plan.transient_bytes(), new_resident_bytes(plan));
  if (next.into.data != nullptr && outputs.front().slot) {
    if (auto& result = plan.slots[*outputs.front().slot].result; result.bytes == next.into.bytes)
      result = std::move(next.into);
  }
  admission result{subject};
  subject->awaited = is_awaited(outputs, plan);

  if (subject->awaited)
    subject->outputs = std::move(outputs);
  else
    result.known = answer_with(outputs, plan, false);
  subject->tell = std::move(next.tell);
  subject->on_done =
      subject->awaited && next.on_end ? std::move(next.on_end) : request_job::report_end;
  behavior.owner->admit(subject);
  result.known.gated = subject->gated;
  return result;
}

void abandon(const std::weak_ptr<job>& submitted, const failure& reason) {
  if (const auto subject = submitted.lock())
    subject->plan.owner->cancel(subject, reason);
}

void flusher::flush(engine& device, bool is_awaited) {
  if (!is_awaited || pause_ > 0) {
    pause_ -= pause_ > 0 ? 1U : 0U;
    device.flush();
  } else if (device.flush_and_poll()) {
    misses_ = 0;
  } else {
    pause_ = (1U << misses_) - 1;
    misses_ = std::min(misses_ + 1, 6U);
  }
}

} // namespace compute::detail
