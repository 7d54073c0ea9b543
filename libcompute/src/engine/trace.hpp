#pragma once

#include "driver/queue.hpp"

#include <chrono>
#include <cstdio>
#include <map>
#include <mutex>

namespace compute::detail {

/// The commands of one upload, step or download.
struct traced_commands {
  /// The queue that they ran on.
  enum class track : std::uint8_t { upload = 1, main, download };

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

  void add(traced_ptr commands);

  const std::chrono::steady_clock::time_point admitted = std::chrono::steady_clock::now();
  std::vector<traced_ptr> entries;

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

/// A trace in Chrome's JSON format, written as jobs end.
class trace_file {
public:
  /// Throws if it cannot be written. If another manager is writing `path`, adds a number to it.
  explicit trace_file(const std::string& path);

  trace_file(const trace_file&) = delete;
  trace_file& operator=(const trace_file&) = delete;

  ~trace_file() { close(); }

  /// Writes a job that has ended, with arrows from the last steps of the jobs that it waited for.
  void write(const device& where, const std::string& label, const job_trace& job,
             std::span<const traced_ptr> producers, const char* error) noexcept;

  void close() noexcept;

private:
  /// Microseconds since the trace began.
  struct interval {
    double start;
    double end;
  };

  double since_start(std::chrono::steady_clock::time_point when) const;
  interval times_of(const device& where, const traced_commands& commands);
  void describe(const device& where);
  void link(const device& where, const traced_commands& from, const traced_commands& to);
  void put(const std::string& fields);

  std::mutex mutex_;
  std::FILE* file_ = nullptr;
  std::size_t bytes_ = 0;
  std::uint64_t last_request_ = 0;
  std::uint64_t last_link_ = 0;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  /// For each device, a reading of its clock in nanoseconds and the trace's time at that moment.
  std::map<std::size_t, std::optional<std::pair<std::uint64_t, double>>> clocks_;
};

} // namespace compute::detail
