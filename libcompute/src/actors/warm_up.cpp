#include "actors/warm_up.hpp"

#include "actors/reply_shapes.hpp"
#include "engine/engine.hpp"

#include <condition_variable>

namespace compute::detail {

namespace {

/// Counts the reports that are still to come.
class outstanding {
public:
  /// Returns what a request tells. It has one answer and one end.
  static std::function<void(report)> add(const std::shared_ptr<outstanding>& self) {
    const std::lock_guard lock{self->mutex_};
    self->count_ += 2;
    return [self](report news) {
      const std::lock_guard inner{self->mutex_};
      self->count_ -= (news.answers ? 1 : 0) + (news.ends ? 1 : 0);
      if (!self->error_)
        self->error_ = std::move(news.error);
      self->changed_.notify_all();
    };
  }

  void wait() {
    std::unique_lock lock{mutex_};
    changed_.wait(lock, [this] { return count_ == 0; });
    if (error_)
      throw failure{*error_};
  }

private:
  std::mutex mutex_;
  std::condition_variable changed_;
  int count_ = 0;
  std::optional<failure> error_;
};

request_values decode_example(message_adapter& typed, caf::message example) {
  if (!typed.accepts(example))
    throw failure{errc::signature_mismatch, typed.unexpected(example).what()};
  request_values values;
  caf::error refusal;
  try {
    refusal = typed.decode(example, values);
  } catch (...) {
    throw current_failure(errc::function_failed);
  }
  if (failed(refusal))
    throw failure{code_of(refusal).value_or(errc::function_failed), compute::to_string(refusal)};
  values.ticket = nullptr;
  const reply_shapes unused{typed.shapes, values.inputs};
  return values;
}

} // namespace

void run_examples(message_adapter& typed, std::span<const caf::message> examples,
                  const std::function<void(submission)>& start) try {
  for (const auto& example : examples) {
    const auto reports = std::make_shared<outstanding>();
    start({decode_example(typed, example), outstanding::add(reports)});
    reports->wait();
  }
} catch (const failure& error) {
  throw error.within("warm_up");
}

void run_examples(message_adapter& typed, std::span<const caf::message> examples,
                  const planner& behavior, const terms& usual) {
  auto at_once = usual;
  if (at_once.batching)
    at_once.batching->wait = {};
  // A merged launch may need other kernels than a lone one, and a large one others again.
  const auto largest = std::min(usual.batching.value_or(batch_rule{}).most, scheduler::max_merged);
  for (const auto& example : examples) {
    const auto run = [&](std::size_t copies) {
      const auto reports = std::make_shared<outstanding>();
      while (copies-- > 0) {
        const auto tell = outstanding::add(reports);
        auto admitted = submit(
            behavior, {.values = decode_example(typed, example), .tell = tell, .on = &at_once});
        tell(std::move(admitted.known));
      }
      behavior.owner->flush();
      reports->wait();
    };
    try {
      job_plan trial{behavior.owner};
      trial.may_merge = behavior.can_be_fused();
      auto values = decode_example(typed, example);
      behavior.plan(values, trial);
      run(1);
      // A second run shows how long it takes, which decides how later ones are scheduled.
      if (!trial.changes_resident())
        run(1);
      if (trial.alike && (trial.alike->is_exact || usual.batching))
        for (std::size_t copies = 2;
             copies < 2 * largest && copies * trial.transient_bytes() < 2 * slab::capacity;
             copies *= 2)
          run(std::min(copies, largest));
    } catch (const failure& error) {
      throw error.within("warm_up");
    }
  }
}

} // namespace compute::detail
