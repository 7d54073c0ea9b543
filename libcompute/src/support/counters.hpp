#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace compute::detail {

class trace_file;

/// A number that any thread may change. It can pass each change on to CAF's metrics.
class counter {
public:
  using mirror = std::function<void(std::int64_t)>;

  std::uint64_t operator+=(std::uint64_t amount) noexcept {
    if (mirrored_.load(std::memory_order_acquire))
      mirror_(static_cast<std::int64_t>(amount));
    return value_.fetch_add(amount, std::memory_order_relaxed) + amount;
  }

  std::uint64_t operator-=(std::uint64_t amount) noexcept { return *this += 0 - amount; }

  std::uint64_t operator++() noexcept { return *this += 1; }

  operator std::uint64_t() const noexcept { return value_.load(std::memory_order_relaxed); }

  /// Call it once, before other threads know the counter.
  void start_mirror(mirror target) {
    mirror_ = std::move(target);
    mirrored_ = mirror_ != nullptr;
  }

  void stop_mirror() noexcept { mirrored_ = false; }

private:
  std::atomic<std::uint64_t> value_{0};
  std::atomic<bool> mirrored_{false};
  mirror mirror_;
};

/// What CAF's metrics keep a histogram of for each actor. Times are in seconds.
enum class observed : std::uint8_t { latency, waiting, batch_size };

using observer = std::function<void(observed, double)>;

/// The live form of `statistics`, which all parts of one manager share.
struct counters {
  counter requests;
  counter errors;
  counter anonymous_failures;
  counter latency_ns;
  counter builds;
  counter memory_cache_hits;
  counter disk_cache_hits;
  counter launches;
  counter bytes_uploaded;
  counter bytes_downloaded;
  counter device_allocations;
  counter host_allocations;
  counter device_bytes_in_use;
  counter device_bytes_idle;
  counter host_bytes_in_use;
  counter host_bytes_idle;
  /// Returns the histograms of the actors with a label, which may be used while `observing`. It is
  /// null if CAF has no metrics.
  std::function<observer(const std::string&)> make_observer;
  std::atomic<bool> observing{false};
  /// Null unless the manager writes a trace.
  std::shared_ptr<trace_file> trace;
};

} // namespace compute::detail
