#pragma once

#include "compute/values/service.hpp"
#include "support/actor_record.hpp"

#include <optional>

namespace compute::detail {

class account;

/// Returns a new share of one device's time. If `is_client`, priorities order only its own work.
std::shared_ptr<account> make_account(bool is_client = false);

/// How one actor's requests are scheduled on one device.
struct terms {
  /// Whose share they use. The actors of a server's client have one account for each engine.
  std::shared_ptr<account> payer = make_account();
  /// For requests whose tickets name none.
  priority_level priority = priority_level::normal;
  std::optional<batch_rule> batching{};
  /// Gets the waiting times and batch sizes, unless it is null.
  std::shared_ptr<actor_record> record{};
};

} // namespace compute::detail
