#include "actors/pipeline/host_function.hpp"

#include "engine/ticket_state.hpp"

namespace compute::detail {

caf::expected<operands> call_function(const stage_function& function, operands inputs) {
  try {
    return function(std::move(inputs));
  } catch (...) {
    return to_error(current_failure(errc::function_failed));
  }
}

std::uint64_t host_function::post(priority_level level, call next) {
  const std::lock_guard lock{mutex_};
  if (!has_thread_)
    threads_->post([self = shared_from_this()](const failure* refusal) { self->serve(refusal); });
  has_thread_ = true;
  lines_.at(static_cast<std::size_t>(level)).calls.emplace(++last_number_, std::move(next));
  return last_number_;
}

bool host_function::withdraw(std::uint64_t number) {
  // The inputs may hold the last handle of an actor, so they outlive the lock.
  decltype(line::calls)::node_type dropped;
  const std::lock_guard lock{mutex_};
  for (auto& next : lines_)
    if (!dropped)
      dropped = next.calls.extract(number);
  return !dropped.empty();
}

void host_function::serve(const failure* refusal) {
  while (auto next = take_next()) {
    try {
      if (refusal != nullptr)
        throw failure{*refusal};
      if (next->ticket)
        next->ticket->start();
    } catch (const failure& error) {
      next->inputs.clear();
      next->done(to_error(error), false);
      continue;
    }
    auto results = call_function(function_, std::move(next->inputs));
    next->done(std::move(results), true);
  }
}

std::optional<host_function::call> host_function::take_next() {
  const std::lock_guard lock{mutex_};
  line* chosen = nullptr;
  for (auto& next : lines_)
    if (!next.calls.empty() && (chosen == nullptr || chosen->passes < most_passes))
      chosen = &next;
  has_thread_ = chosen != nullptr;
  if (chosen == nullptr)
    return std::nullopt;
  for (auto& next : lines_)
    next.passes =
        &next == chosen || next.calls.empty() ? 0 : next.passes + (&next < chosen ? 1 : 0);
  return std::move(chosen->calls.extract(chosen->calls.begin()).mapped());
}

} // namespace compute::detail
