#include "actors/warm_up.hpp"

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
  run_examples(typed, examples, [&](submission next) {
    const auto tell = next.tell;
    next.on = &usual;
    tell(submit(behavior, std::move(next)).known);
    behavior.owner->flush();
  });
}

} // namespace compute::detail
