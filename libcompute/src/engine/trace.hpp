#pragma once

#include "driver/job_trace.hpp"
#include "support/actor_record.hpp"

#include <chrono>
#include <cstdio>
#include <map>
#include <mutex>

namespace compute::detail {

/// A trace in Chrome's JSON format, written as jobs end.
class trace_file {
public:
  /// Throws if it cannot be written. If another manager is writing `path`, adds a number to it.
  explicit trace_file(const std::string& path);

  trace_file(const trace_file&) = delete;
  trace_file& operator=(const trace_file&) = delete;

  ~trace_file() { close(); }

  /// Writes a job that has ended, with arrows from the last steps of the jobs that it waited for.
  /// Now and then, it adds the quantiles of its actor's `record`, unless that is null.
  void write(const device& where, const std::string& label, const job_trace& job,
             std::span<const traced_ptr> producers, const char* error,
             const actor_record* record) noexcept;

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
  void put_schedule(const device& where, const std::string& label, const job_trace& job,
                    const actor_record* record);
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
