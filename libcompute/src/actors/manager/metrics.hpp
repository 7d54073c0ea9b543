#pragma once

#include "compute/values/statistics.hpp"
#include "support/counters.hpp"

#include <caf/fwd.hpp>

namespace compute::detail {

statistics snapshot_of(const counters& totals);

/// Shows the counters in CAF's metrics registry, if it has one, until `stop_metrics`.
void start_metrics(caf::actor_system& system, counters& totals);

void stop_metrics(counters& totals);

} // namespace compute::detail
