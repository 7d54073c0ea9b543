#include "compute/scheduling.hpp"

#include "actors/manager/manager_core.hpp"

namespace compute::detail {

namespace {

actor_statistics::quantiles quantiles_of(const histogram& times) {
  const auto at = [&](double fraction) {
    return std::chrono::nanoseconds{times.quantile(fraction)};
  };
  return {at(0.5), at(0.9), at(0.99), std::chrono::nanoseconds{times.largest()}};
}

} // namespace

caf::expected<actor_statistics> statistics_of(const manager_core& core,
                                              const caf::actor_addr& who) {
  const auto record = core.parts_of(who).record;
  if (!record)
    return make_error(errc::invalid_argument, "this is no living actor of the manager");
  return actor_statistics{record->requests,
                          record->errors,
                          quantiles_of(record->latency),
                          quantiles_of(record->waiting),
                          record->batches,
                          record->batched_requests,
                          record->largest_batch};
}

} // namespace compute::detail
