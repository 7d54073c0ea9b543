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

void follow(const std::shared_ptr<milestone>& earlier, const job_ptr& next) {
  if (!earlier || earlier->passed)
    return;
  earlier->successors.push_back(next);
  ++next->blockers;
  next->gated = next->gated || earlier->gated;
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

void order_after_conflicts(const job_ptr& next) {
  for (const auto& memory : next->plan.slots) {
    if (!memory.resident || memory.use == usage::unordered)
      continue;
    if (!next->mark)
      next->mark = std::make_shared<milestone>();
    auto& root = *memory.resident;
    follow(root.last_writer, next);
    if (root.producer && memory.use != usage::overwrite)
      next->producers.push_back(root.producer);
    if (memory.use == usage::read) {
      if (root.readers.size() == root.readers.capacity()) {
        std::erase_if(root.readers, [](const auto& reader) { return reader->passed; });
        root.readers.reserve(2 * root.readers.size());
      }
      root.readers.push_back(next->mark);
      continue;
    }
    for (const auto& reader : root.readers)
      follow(reader, next);
    root.readers.clear();
    root.last_writer = next->mark;
    if (memory.use != usage::may_write)
      root.producer = next->mark;
  }
  if (next->mark)
    next->mark->gated = next->gated;
}

void pass(job& done, std::deque<job_ptr>& ready) {
  if (!done.mark)
    return;
  done.mark->passed = true;
  for (auto& next : std::exchange(done.mark->successors, {}))
    if (--next->blockers == 0)
      ready.push_back(std::move(next));
}

} // namespace compute::detail
