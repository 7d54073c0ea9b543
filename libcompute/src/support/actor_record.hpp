#pragma once

#include "support/counters.hpp"
#include "support/histogram.hpp"

#include <chrono>
#include <string>

namespace compute::detail {

/// The live form of `actor_statistics`. Any thread may use it.
class actor_record {
public:
  /// `name` is what the actor's errors begin with. The starts of an actor that works for another
  /// are noted in the record of that `whole`.
  actor_record(std::string name, std::shared_ptr<counters> of_manager,
               std::shared_ptr<actor_record> whole = nullptr)
      : label{std::move(name)}, totals{std::move(of_manager)}, whole_{std::move(whole)} {
    if (totals->make_observer)
      observe_ = totals->make_observer(label);
  }

  void note_answer(std::chrono::nanoseconds time, bool is_error) noexcept {
    ++totals->requests;
    requests.fetch_add(1, std::memory_order_relaxed);
    if (is_error) {
      ++totals->errors;
      errors.fetch_add(1, std::memory_order_relaxed);
    }
    totals->latency_ns += static_cast<std::uint64_t>(time.count());
    latency.add(static_cast<std::uint64_t>(time.count()));
    observe(observed::latency, std::chrono::duration<double>{time}.count());
  }

  /// Notes a request that starts in a batch of `size`, as its `first` or as a later one.
  void note_start(std::chrono::nanoseconds waited, std::size_t size, bool first) noexcept {
    if (whole_) {
      whole_->note_start(waited, size, first);
      return;
    }
    waiting.add(static_cast<std::uint64_t>(waited.count()));
    observe(observed::waiting, std::chrono::duration<double>{waited}.count());
    batched_requests.fetch_add(1, std::memory_order_relaxed);
    if (!first)
      return;
    batches.fetch_add(1, std::memory_order_relaxed);
    raise_to(largest_batch, size);
    observe(observed::batch_size, static_cast<double>(size));
  }

  const std::string label;
  const std::shared_ptr<counters> totals;
  std::atomic<std::uint64_t> requests{0};
  std::atomic<std::uint64_t> errors{0};
  std::atomic<std::uint64_t> batches{0};
  std::atomic<std::uint64_t> batched_requests{0};
  std::atomic<std::uint64_t> largest_batch{0};
  /// In nanoseconds.
  histogram latency;
  histogram waiting;

private:
  void observe(observed what, double value) const noexcept {
    if (observe_ && totals->observing.load(std::memory_order_relaxed))
      observe_(what, value);
  }

  std::shared_ptr<actor_record> whole_;
  observer observe_;
};

} // namespace compute::detail
