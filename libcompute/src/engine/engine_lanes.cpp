// Which thread launches a batch, and which one waits for it.

#include "engine/engine.hpp"

#include <utility>

namespace compute::detail {

namespace {

/// A larger batch has so many answers to give that a thread switch does not matter.
constexpr std::size_t max_polled_jobs = 32;

/// A device on the host's cores needs the one that polls, so it is polled for no longer than this.
constexpr std::chrono::microseconds longest_poll_on_cpu{100};

/// A thread that waits for a lone job of its own polls for so many poll times.
constexpr int lone_wait_factor = 16;

/// The sender of a request that was answered on admission comes to wait within this time.
constexpr double lingering_seconds = 10e-6;

double seconds_of(std::chrono::nanoseconds time) {
  return std::chrono::duration<double>{time}.count();
}

/// Returns when a batch should end if nothing holds it up, or nothing if that is not known.
std::optional<double> expected_end(const batch& subject) {
  auto end = subject.formed_at;
  for (const auto* const next : subject.jobs) {
    const auto known = next->history->least_seconds();
    if (!known || next->is_sliced())
      return std::nullopt;
    end += *known;
  }
  return end;
}

} // namespace

// If the system has no threads left, opening the device fails, and no job that is under way.
void engine::start_threads() {
  for (; started_lanes_ < lane_count_; ++started_lanes_)
    lanes_[started_lanes_].thread.post([this, index = started_lanes_] { serve(index); });
  uploader_.post([] {});
  downloader_.post([] {});
  alarms_.start();
}

void engine::wake_lanes(lock_type& lock) {
  std::array<bool, max_lanes> wakes{};
  for (std::size_t i = 0; i < lane_count_; ++i) {
    auto& next = lanes_[i];
    if (next.formed == nullptr && (next.under_way.empty() || next.is_retiring || next.is_offered))
      continue;
    wakes[i] = std::exchange(next.is_asleep, false);
  }
  lock.unlock();
  for (std::size_t i = 0; i < lane_count_; ++i)
    if (wakes[i])
      lanes_[i].wake.notify_one();
}

void engine::enqueue(lock_type& lock, batch& next, bool blocking_allowed) {
  // This may take long, and other lanes should go on meanwhile.
  if (blocking_allowed)
    wake_lanes(lock);
  else
    lock.unlock();
  next.enqueue(blocking_allowed);
  lock.lock();
  lanes_[next.lane].under_way.push_back(&next);
  scheduler_.launched(next.lane);
}

void engine::serve(std::size_t index) {
  auto& own = lanes_[index];
  lock_type lock{mutex_};
  while (!stopping_) {
    if (own.formed != nullptr) {
      enqueue(lock, *std::exchange(own.formed, nullptr), true);
      dispatch(lock, {index});
    } else if (own.under_way.empty() || own.is_retiring) {
      own.is_asleep = true;
      own.wake.wait(lock);
      own.is_asleep = false;
      continue;
    } else if (linger(lock, own)) {
      continue;
    } else if (!offer_to_actor(lock, own)) {
      retire(lock, index, {index});
    }
    wake_lanes(lock);
    lock.lock();
  }
}

bool engine::linger(lock_type& lock, lane& own) {
  const auto& lone = *own.under_way.front();
  if (info().type == device_type::cpu || options_.poll_time.count() <= 0 || unfinished_ > 2 ||
      lone.jobs.front()->on_ending != nullptr ||
      std::exchange(own.lingered_for, lone.number) == lone.number)
    return false;
  lock.unlock();
  for (const auto end = seconds_now() + lingering_seconds; seconds_now() < end;) {
  }
  lock.lock();
  return true;
}

void engine::poll_while_alone(const std::function<bool()>& is_over) {
  const auto end = std::chrono::steady_clock::now() + lone_wait_factor * options_.poll_time;
  lock_type lock{mutex_};
  const auto is_free = [](const lane& x) { return !x.under_way.empty() && !x.is_retiring; };
  for (auto left = unfinished_ <= 2 ? unfinished_ : 0; left > 0; --left) {
    const auto index =
        static_cast<std::size_t>(std::ranges::find_if(lanes_, is_free) - lanes_.begin());
    const auto time = end - std::chrono::steady_clock::now();
    if (index == lanes_.size() || time.count() <= 0 || !poll(lock, index, time, is_over))
      break;
  }
  wake_lanes(lock);
}

bool engine::offer_to_actor(lock_type& lock, lane& own) {
  auto& lone = *own.under_way.front();
  auto& subject = *lone.jobs.front();
  const auto lead = seconds_of(options_.poll_time) / 2;
  const auto end = expected_end(lone);
  if (info().type == device_type::cpu || lead <= 0 || unfinished_ > 1 || !end ||
      *end < seconds_now() + lead || subject.heavy || subject.on_ending == nullptr)
    return false;
  auto kept = subject.self;
  const auto on_ending = std::exchange(subject.on_ending, nullptr);
  own.is_retiring = true;
  lock.unlock();
  bool ended = false;
  while (!(ended = lone.has_ended()) && seconds_now() < *end - lead)
    std::this_thread::yield();
  lock.lock();
  own.is_retiring = false;
  if (ended || own.formed != nullptr)
    return false;
  own.is_offered = true;
  lock.unlock();
  on_ending(*std::exchange(kept, nullptr));
  lock.lock();
  own.is_asleep = true;
  if (own.is_offered && own.formed == nullptr)
    own.wake.wait_for(lock, options_.poll_time / 2);
  own.is_asleep = false;
  own.is_offered = false;
  return true;
}

bool engine::flush_and_poll() {
  lock_type lock{mutex_};
  const auto before = formed_batches_;
  dispatch(lock, {});
  bool in_time = true;
  for (std::size_t i = 0; i < lane_count_ && options_.poll_time.count() > 0; ++i) {
    const auto& next = lanes_[i];
    if (next.under_way.size() != 1 || next.is_retiring || scheduler_.has_waiting())
      continue;
    const auto& lone = *next.under_way.front();
    if (next.is_offered || (lone.number == before && lone.jobs.size() <= max_polled_jobs)) {
      in_time = poll(lock, i, options_.poll_time);
      break;
    }
  }
  wake_lanes(lock);
  return in_time;
}

bool engine::poll(lock_type& lock, std::size_t index, std::chrono::nanoseconds longest,
                  const std::function<bool()>& is_over) {
  auto& own = lanes_[index];
  auto& lone = *own.under_way.front();
  const bool on_cpu = info().type == device_type::cpu;
  const auto time = seconds_of(
      on_cpu ? std::min<std::chrono::nanoseconds>(longest, longest_poll_on_cpu) : longest);
  const auto limit = seconds_now() + time;
  // A time that was measured with thread switches is longer than it will be here.
  if (expected_end(lone).value_or(0) > limit + (on_cpu ? time : 0))
    return true;
  own.is_retiring = true;
  own.is_offered = false;
  wake_lanes(lock);
  bool ended = false;
  while (!(ended = lone.has_ended()) && seconds_now() < limit && !(is_over && is_over()))
    if (on_cpu)
      std::this_thread::yield();
  lock.lock();
  own.is_retiring = false;
  if (ended)
    retire(lock, index, {});
  return ended;
}

void engine::retire(lock_type& lock, std::size_t index, caller who) {
  auto& own = lanes_[index];
  auto& oldest = *own.under_way.front();
  own.is_retiring = true;
  lock.unlock();
  oldest.retire();
  lock.lock();
  own.under_way.erase(own.under_way.begin());
  own.is_retiring = false;
  conclude(oldest, seconds_now());
  // Answers go first: their senders' next requests then join those that wait.
  if (!ended_.empty())
    finish(lock);
  ++finished_batches_;
  progress_.notify_all();
  dispatch(lock, who);
}

} // namespace compute::detail
