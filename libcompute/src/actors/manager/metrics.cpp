#include "actors/manager/metrics.hpp"

#include "compute/actors/caf_compat.hpp"

namespace compute::detail {

namespace {

struct metric {
  counter counters::*live;
  std::uint64_t statistics::*value;
  const char* name;
  const char* help;
  bool can_fall = false;
};

#define COMPUTE_METRIC(name) &counters::name, &statistics::name, #name

constexpr std::array<metric, 16> all_metrics{{
    {COMPUTE_METRIC(requests), "Requests answered."},
    {COMPUTE_METRIC(errors), "Requests answered with an error."},
    {COMPUTE_METRIC(anonymous_failures), "Failed requests without a sender."},
    {COMPUTE_METRIC(latency_ns), "Nanoseconds from admission to answer, over all requests."},
    {COMPUTE_METRIC(builds), "Programs compiled from source."},
    {COMPUTE_METRIC(memory_cache_hits), "Programs found in memory."},
    {COMPUTE_METRIC(disk_cache_hits), "Programs found on disk."},
    {COMPUTE_METRIC(launches), "Kernels launched."},
    {COMPUTE_METRIC(bytes_uploaded), "Bytes copied to devices."},
    {COMPUTE_METRIC(bytes_downloaded), "Bytes copied from devices."},
    {COMPUTE_METRIC(device_allocations), "Blocks of device memory allocated."},
    {COMPUTE_METRIC(host_allocations), "Blocks of host memory allocated."},
    {COMPUTE_METRIC(device_bytes_in_use), "Pooled device memory in use.", true},
    {COMPUTE_METRIC(device_bytes_idle), "Pooled device memory kept for reuse.", true},
    {COMPUTE_METRIC(host_bytes_in_use), "Pooled host memory in use.", true},
    {COMPUTE_METRIC(host_bytes_idle), "Pooled host memory kept for reuse.", true},
}};

#undef COMPUTE_METRIC

observer observer_for(caf::actor_system& system, const std::string& label) {
  static constexpr std::array times{1e-5, 2e-5, 5e-5, 1e-4, 2e-4, 5e-4, 1e-3, 2e-3,
                                    5e-3, 0.01, 0.02, 0.05, 0.1,  0.5,  1.0,  10.0};
  static constexpr std::array sizes{1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 128.0, 256.0};
  std::array histograms{
      make_histogram(system, "latency", "Time from a request's arrival to its answer.", "seconds",
                     label, times),
      make_histogram(system, "waiting", "Time before a request was handed to a device.", "seconds",
                     label, times),
      make_histogram(system, "batch_size", "Requests that ran as one.", "1", label, sizes)};
  if (!histograms.front())
    return nullptr;
  return [histograms = std::move(histograms)](observed what, double value) {
    histograms.at(static_cast<std::size_t>(what))(value);
  };
}

} // namespace

statistics snapshot_of(const counters& totals) {
  statistics result;
  for (const auto& next : all_metrics)
    result.*next.value = totals.*next.live;
  return result;
}

void start_metrics(caf::actor_system& system, counters& totals) {
  totals.make_observer = [&system](const std::string& label) {
    return observer_for(system, label);
  };
  totals.observing = true;
  for (const auto& next : all_metrics)
    (totals.*next.live).start_mirror(make_metric(system, next.name, next.help, next.can_fall));
}

void stop_metrics(counters& totals) {
  totals.observing = false;
  for (const auto& next : all_metrics)
    (totals.*next.live).stop_mirror();
}

} // namespace compute::detail
