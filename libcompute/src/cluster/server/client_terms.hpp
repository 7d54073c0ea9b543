#pragma once

#include "cluster/wire/orders.hpp"
#include "engine/terms.hpp"

/// How a server schedules the work of one client.
namespace compute::detail {

/// Returns the accounts of a new client, which has one on each engine that it uses.
payer_lookup make_client_accounts();

/// What a client gets for one actor.
struct client_terms {
  /// Cuts the wishes down to what a server grants.
  client_terms(payer_lookup accounts, const wire::spawn_hints& wishes);

  /// Throws for wrong options.
  terms on(const std::shared_ptr<engine>& device) const;

  payer_lookup payer;
  actor_options options{};
  /// Whether the client declares its kernel independent.
  bool independent;
};

} // namespace compute::detail
