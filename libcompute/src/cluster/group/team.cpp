#include "cluster/group/team.hpp"

#include <cmath>
#include <utility>

namespace compute::detail {

namespace {

/// A member holds work for twice its latency, or twice this many seconds.
constexpr double least_latency = 1e-3;
constexpr std::size_t most_paced = 512;

/// Returns a device's peak in operations per second, roughly.
double rating_of(const device& info) {
  const auto lanes = info.type == device_type::gpu ? 128 : 2 * info.vector_width;
  return 1e6 * static_cast<double>(std::max<std::size_t>(info.compute_units * lanes, 1)) *
         static_cast<double>(info.clock_mhz > 0 ? info.clock_mhz : 1000);
}

} // namespace

team::team(std::vector<mate> mates, std::shared_ptr<task_queue> queue, std::size_t batch_size,
           std::shared_ptr<thread_pool> helpers)
    : queue_{std::move(queue)}, helpers_{std::move(helpers)}, batch_size_{batch_size} {
  for (auto& next : mates) {
    const auto rating = rating_of(next.info);
    seats_.push_back({std::move(next), rating});
  }
}

void team::send(std::size_t index, submission next, double work, bool paced) {
  auto& member = seats_[index];
  const auto now = seconds_now();
  if (member.count++ == 0)
    member.since = now;
  member.paced += paced ? 1U : 0U;
  member.backlog += work;
  member.unflushed = true;
  const auto request =
      std::make_shared<running>(running{index, work, paced, now, std::move(next.tell)});
  const auto place = running_.insert(running_.end(), request);
  const auto tell = [this, queue = queue_, place, weak = std::weak_ptr{request}](report news) {
    queue->post([this, place, weak, news = std::move(news)]() mutable {
      if (const auto alive = weak.lock())
        on_report(place, *alive, std::move(news));
    });
  };
  next.tell = tell;
  try {
    request->submitted = member.who.runs->submit(std::move(next));
  } catch (...) {
    auto news = refused_with(current_failure());
    news.repeatable = news.error->code() == errc::unreachable;
    tell(std::move(news));
  }
}

void team::on_report(std::list<running_ptr>::iterator place, running& request, report news) {
  if (news.ends || news.gated)
    discount(request, !news.gated && !news.error);
  request.answered = request.answered || news.answers;
  request.ended = request.ended || news.ends;
  if (request.answered && request.ended)
    running_.erase(place);
  request.tell(std::move(news));
}

void team::discount(running& request, bool is_sample) {
  if (!std::exchange(request.counted, false))
    return;
  auto& member = seats_[request.index];
  member.paced -= request.paced ? 1U : 0U;
  member.backlog = --member.count == 0 ? 0 : member.backlog - request.work;
  if (!is_sample || size() == 1)
    return;
  const auto now = seconds_now();
  member.speed.note(request.work, now - std::max(member.since, request.sent_at), now);
  member.since = now;
  member.latency = std::min(member.latency.value_or(now), now - request.sent_at);
}

void team::flush() {
  for (auto& member : seats_)
    if (std::exchange(member.unflushed, false))
      member.who.runs->flush(running_.size() == 1);
}

void team::abandon_all(const failure& reason) {
  for (const auto& request : running_)
    if (!request->answered)
      abandon(request->submitted, reason);
  flush();
}

bool team::has_room(std::size_t index, double work, double now) const {
  const auto& member = seats_[index];
  if (member.paced / 2 < batch_size_)
    return true;
  const auto each = member.speed.estimate(work, now);
  return each && member.paced < most_paced &&
         *each * static_cast<double>(member.paced) <
             2 * std::max(least_latency, member.latency.value_or(0));
}

bool team::is_measured(std::size_t index, double work, double now) const {
  return seats_[index].speed.estimate(work, now).has_value();
}

double team::duration(std::size_t index, double work, double now) const {
  const auto& member = seats_[index];
  if (const auto known = member.speed.estimate(work, now))
    return *known;
  for (const auto& other : seats_)
    if (const auto known = other.speed.estimate(work, now))
      return *known * other.rating / member.rating;
  return work / member.rating;
}

double team::busy_for(std::size_t index, double now) const {
  const auto& member = seats_[index];
  if (member.count == 0)
    return 0;
  const auto count = static_cast<double>(member.count);
  const auto each = duration(index, member.backlog / count, now);
  // A request that is overdue is expected to take as long again.
  const auto first = is_measured(index, member.backlog / count, now)
                         ? std::abs(each - (now - member.since))
                         : each;
  return first + (count - 1) * each;
}

} // namespace compute::detail
