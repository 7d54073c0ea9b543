#include "engine/job.hpp"

#include <utility>

namespace compute::detail {

namespace {

void spoil(milestone* mark, const failure& cause) {
  if (mark != nullptr) {
    mark->error = cause;
    mark->failed = true;
  }
}

} // namespace

void job::fail(const failure& cause) {
  if (error)
    return;
  driver_failed = cause.code() == errc::driver_error;
  error = cause;
  spoil(mark.get(), *labelled_error());
}

void job::inherit_failure() {
  for (const auto& producer : producers) {
    if (error || !producer->failed)
      continue;
    // Passing on the first cause keeps the text short in a long chain.
    spoil(mark.get(), *producer->error);
    error = producer->error->within("it uses the result of work that failed");
  }
}

void job::rewind() {
  static_cast<candidate&>(*this) = {};
  static_cast<job_state&>(*this) = {};
  gated = false;
  on_ending = nullptr;
}

void order_after_conflicts(job& next) {
  for (const auto& memory : next.plan.slots) {
    if (!memory.resident)
      continue;
    auto& uses = memory.resident->uses;
    if (memory.use == usage::unordered) {
      use_order::add_early_reader(next.mark, uses);
      continue;
    }
    if (uses.producer && memory.use != usage::overwrite)
      next.producers.push_back(uses.producer);
    if (memory.use == usage::read)
      use_order::add_reader(next.mark, uses);
    else
      use_order::add_writer(next.mark, uses);
    if (memory.use > usage::may_write)
      uses.producer = next.mark;
  }
}

} // namespace compute::detail
