#include "cluster/group/dispatcher.hpp"

#include <limits>

namespace compute::detail {

namespace {

/// What moving a buffer to another device is taken to cost.
constexpr double move_seconds = 200e-6;
constexpr double move_bytes_per_second = 1e9;

/// More than any member that can run a request will take.
constexpr double unfit_seconds = 1e9;

/// Tells whether its requests take a place among the uses of buffers that the sender can observe. A
/// built-in actor only reads its fixed values, and answers when it has done so.
bool uses_resident_memory(const actor_spec& what) {
  const auto is_resident = [](const value_form& value) { return value.where.resident; };
  const auto& [inputs, results] = what.forms;
  return (what.kernel && !what.fixed.empty()) ||
         std::any_of(inputs.begin(), inputs.end(), is_resident) ||
         std::any_of(results.begin(), results.end(), is_resident);
}

} // namespace

dispatcher::dispatcher(team& members, const actor_spec& what, std::function<void(double)> remind)
    : team_{members}, spec_{what}, splits_{members, what, std::move(remind)} {}

void dispatcher::submit(request_values values, std::function<void(report)> tell) {
  if (team_.size() == 1) {
    team_.send(0, {std::move(values), std::move(tell)}, 1, false);
    return;
  }
  auto work = 1 + (spec_.work ? spec_.work(values) : 0);
  for (const auto& input : values.inputs)
    work += static_cast<double>(input.bytes());
  const auto is_gated = [](const operand& x) { return waits_for_gate(x.resident.root); };
  const bool paced = !values.ticket && !uses_resident_memory(spec_) &&
                     std::none_of(spec_.fixed.begin(), spec_.fixed.end(), is_gated);
  if (paced && waiting_.empty() && splits_.take(values, work, tell))
    return;
  route(std::make_shared<request>(request{std::move(values), std::move(tell), work, paced}));
}

void dispatcher::route(const request_ptr& next) {
  if (!next->paced)
    send(fastest(*next, seconds_now()), next);
  else if (next->attempts > 0)
    waiting_.push_front(next);
  else
    waiting_.push_back(next);
}

void dispatcher::poll() {
  while (!waiting_.empty()) {
    const auto index = taker(seconds_now());
    if (!index)
      break;
    send(*index, waiting_.front());
    waiting_.pop_front();
  }
  check_waiting();
  if (waiting_.empty())
    splits_.help_stragglers();
}

void dispatcher::check_waiting() {
  auto next = waiting_.end();
  while (next != waiting_.begin() && !(*std::prev(next))->checked)
    --next;
  std::size_t judge = 0;
  while (judge + 1 < team_.size() && !team_[judge].runs->place().device)
    ++judge;
  while (next != waiting_.end()) {
    const auto subject = *next++;
    subject->checked = true;
    try {
      team_[judge].runs->check(subject->values);
    } catch (...) {
      // Any other error may depend on the device.
      if (const auto cause = current_failure(); cause.code() == errc::invalid_argument) {
        waiting_.erase(std::prev(next));
        subject->tell(refused_with(cause));
      }
    }
  }
}

void dispatcher::send(std::size_t index, const request_ptr& next) {
  ++next->attempts;
  // Only another node can be lost, and only then are the inputs needed again.
  auto values = team_[index].info.node.empty() ? std::move(next->values) : next->values;
  const auto tell = [this, next](report news) {
    if (news.answers && news.repeatable && may_repeat(*next)) {
      route(next);
      return;
    }
    if (news.answers)
      next->values = {};
    next->tell(std::move(news));
  };
  team_.send(index, {std::move(values), tell}, next->work, next->paced);
}

bool dispatcher::may_repeat(const request& lost) const {
  const auto is_gone = [](const operand& x) { return x.resident.root && is_lost(x.resident.root); };
  const auto& inputs = lost.values.inputs;
  return lost.attempts < team_.size() && team_[fastest(lost, seconds_now())].runs->is_available() &&
         std::none_of(inputs.begin(), inputs.end(), is_gone) &&
         std::none_of(spec_.fixed.begin(), spec_.fixed.end(), is_gone);
}

double dispatcher::finish_time(std::size_t index, const request& next, double now) const {
  auto seconds = team_.busy_for(index, now) + team_.duration(index, next.work, now);
  for (const auto* values : {&next.values.inputs, &spec_.fixed}) {
    for (const auto& value : *values) {
      if (value.bytes() > team_[index].info.max_allocation)
        seconds += unfit_seconds;
      if (const auto& root = value.resident.root; root && !is_at(root, team_[index].runs->place()))
        seconds += move_seconds + static_cast<double>(root->size) / move_bytes_per_second;
    }
  }
  return seconds;
}

std::size_t dispatcher::fastest(const request& next, double now) const {
  std::size_t best = 0;
  auto least = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < team_.size(); ++i) {
    if (!team_[i].runs->is_available())
      continue;
    if (const auto seconds = finish_time(i, next, now); seconds < least) {
      best = i;
      least = seconds;
    }
  }
  return best;
}

std::optional<std::size_t> dispatcher::taker(double now) const {
  const auto& next = *waiting_.front();
  const auto best = fastest(next, now);
  if (team_.has_room(best, next.work, now))
    return best;
  // A slower member helps if it ends before the busy ones would have emptied the queue.
  double busy_rate = 0;
  std::optional<std::size_t> helper;
  auto least = std::numeric_limits<double>::infinity();
  for (std::size_t i = 0; i < team_.size(); ++i) {
    if (!team_[i].runs->is_available())
      continue;
    if (!team_.has_room(i, next.work, now)) {
      busy_rate += 1 / team_.duration(i, next.work, now);
    } else if (const auto seconds = finish_time(i, next, now); seconds < least) {
      helper = i;
      least = seconds;
    }
  }
  if (!helper)
    return std::nullopt;
  const auto emptied =
      finish_time(best, next, now) + static_cast<double>(waiting_.size() - 1) / busy_rate;
  return least <= emptied ? helper : std::nullopt;
}

} // namespace compute::detail
