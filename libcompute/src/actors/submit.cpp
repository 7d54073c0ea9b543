#include "actors/submit.hpp"

#include "actors/prepared_plan.hpp"
#include "compute/actors/spawn_arguments.hpp"
#include "engine/engine.hpp"

namespace compute::detail {

namespace {

/// An actor keeps spare jobs with this many slots and steps.
constexpr std::size_t most_spare_weight = 8192;

/// `room` is empty.
report answer_with(std::span<output> planned, job_plan& plan, bool ends,
                   std::vector<operand> room) {
  report result{.answers = true, .ends = ends, .outputs = std::move(room)};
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

std::size_t weight_of(const job& subject) {
  return 1 + subject.plan.slots.capacity() + subject.plan.steps.capacity();
}

} // namespace

struct request_job : job {
  using job::job;

  static void report_end(job& ended) {
    auto news = take_report(ended);
    if (const auto tell = std::exchange(static_cast<request_job&>(ended).tell, nullptr))
      tell(std::move(news));
  }

  static void post_end(job& ended) {
    const auto& notice = static_cast<request_job&>(ended).notice;
    notice.queue->post(notice.action);
  }

  static void post_poll(job& ending) {
    static_cast<request_job&>(ending).notice.queue->post(
        [device = ending.plan.owner] { device->flush_and_poll(); });
  }

  void make_plan(const planner& behavior, request_values& values, bool is_kept) {
    if (prepared.bind(values, plan)) {
      outputs = prepared.outputs();
      return;
    }
    plan.clear();
    size.reset();
    plan.may_merge = behavior.can_be_fused() && !behavior.owner->options().check;
    outputs = is_kept ? prepared.make(behavior, values, plan) : behavior.plan(values, plan);
    keeps_steps = prepared.is_reusable();
  }

  prepared_plan prepared;
  std::vector<output> outputs;
  std::vector<operand> answer_room;
  std::function<void(report)> tell;
  end_notice notice;
  load_charge charge;
  bool awaited = true;
};

void spare_jobs::keep(std::shared_ptr<job> ended, std::vector<operand> outputs) {
  // A ticket can still find its job.
  if (ended->ticket || ended->error ||
      (weight_ + weight_of(*ended) > most_spare_weight && !jobs_.empty()))
    return;
  weight_ += weight_of(*ended);
  outputs.clear();
  jobs_.push_back(std::static_pointer_cast<request_job>(std::move(ended)));
  jobs_.back()->answer_room = std::move(outputs);
}

std::shared_ptr<request_job> spare_jobs::take() {
  // The engine may not have let go of the last one yet.
  for (auto next = jobs_.rbegin(); next != jobs_.rend(); ++next) {
    if (next->use_count() > 1)
      continue;
    // Changing the count orders this thread's writes after the last holder's.
    auto result = *next;
    jobs_.erase(std::next(next).base());
    weight_ -= weight_of(*result);
    result->rewind();
    return result;
  }
  return nullptr;
}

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
             ? answer_with(self.outputs, self.plan, true, std::move(self.answer_room))
             : report{.answers = self.awaited, .ends = true, .error = self.error};
}

admission submit(const planner& behavior, submission&& next) {
  auto* const spare = next.on_end.spare;
  auto subject = spare != nullptr ? spare->take() : nullptr;
  if (!subject) {
    subject = std::make_shared<request_job>(behavior.owner);
    subject->label = behavior.label;
    subject->book = behavior.book;
    if (next.on != nullptr)
      subject->usual = *next.on;
  }
  subject->ticket = next.values.ticket;
  subject->make_plan(behavior, next.values, spare != nullptr);
  auto& plan = subject->plan;
  auto& outputs = subject->outputs;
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

  if (!subject->awaited)
    result.known = answer_with(outputs, plan, false, {});
  subject->tell = std::move(next.tell);
  subject->on_done = request_job::report_end;
  if (subject->awaited && next.on_end.queue) {
    subject->notice = std::move(next.on_end);
    subject->on_done = request_job::post_end;
    subject->on_ending = request_job::post_poll;
  }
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
