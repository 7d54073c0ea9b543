#pragma once

#include "driver/queue.hpp"

#include <chrono>
#include <mutex>
#include <optional>

namespace compute::detail {

/// The commands of one upload, step or download.
struct traced_commands {
  /// The queue that they ran on.
  enum class track : std::uint8_t { upload = 1, main, download, second_lane };

  static track lane_track(std::size_t lane) noexcept {
    return lane == 0 ? track::main
                     : static_cast<track>(static_cast<std::size_t>(track::second_lane) + lane - 1);
  }

  std::string name;
  const char* category;
  track queue;
  /// The pipeline's stage that they belong to, if any.
  std::shared_ptr<const std::string> stage{};
  std::chrono::steady_clock::time_point enqueued = std::chrono::steady_clock::now();
  std::vector<driver::event> events{};
};

using traced_ptr = std::shared_ptr<const traced_commands>;

/// What one job has had the driver do. Any thread may add to it.
class job_trace {
public:
  /// A long loop is traced only so far.
  static constexpr std::size_t max_entries = 10'000;

  void add(traced_ptr commands) {
    const std::lock_guard lock{mutex_};
    if (!commands->events.empty() && entries.size() < max_entries)
      entries.push_back(std::move(commands));
  }

  const std::chrono::steady_clock::time_point admitted = std::chrono::steady_clock::now();
  std::vector<traced_ptr> entries;
  /// How it was scheduled: how long it stayed on the host if it started, the requests in its
  /// launch, and so on.
  std::optional<std::chrono::duration<double>> waited;
  std::size_t batch_size = 1;
  std::size_t slices = 0;
  std::size_t priority = 0;

private:
  std::mutex mutex_;
};

/// Calls `enqueue`, and returns the commands that this thread gave the driver meanwhile.
template <class Enqueue>
traced_ptr trace_commands(traced_commands commands, const Enqueue& enqueue) {
  {
    const driver::command_log log{commands.events};
    enqueue();
  }
  return std::make_shared<const traced_commands>(std::move(commands));
}

/// Calls `enqueue` for an upload or download, and adds that to `job` unless it is null.
template <class Enqueue>
void traced(job_trace* job, const char* direction, traced_commands::track queue, Enqueue enqueue) {
  if (job != nullptr)
    job->add(trace_commands({direction, direction, queue}, enqueue));
  else
    enqueue();
}

} // namespace compute::detail
