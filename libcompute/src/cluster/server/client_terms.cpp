#include "cluster/server/client_terms.hpp"

#include "actors/submit.hpp"

namespace compute::detail {

namespace {

/// A larger batch would keep other clients waiting, and a longer wait a server that shuts down.
constexpr batch_rule largest_batching{1024, std::chrono::seconds{1}};

} // namespace

payer_lookup make_client_accounts() {
  struct accounts {
    std::mutex mutex;
    std::map<std::weak_ptr<engine>, std::shared_ptr<account>, std::owner_less<>> by_engine;
  };

  return [known = std::make_shared<accounts>()](const std::shared_ptr<engine>& device) {
    const std::lock_guard lock{known->mutex};
    auto& found = known->by_engine[device];
    if (!found)
      found = make_account(true);
    return found;
  };
}

client_terms::client_terms(payer_lookup accounts, const wire::spawn_hints& wishes)
    : payer{std::move(accounts)}, independent{wishes.independent} {
  options.priority = wishes.priority;
  if (const auto& rule = wishes.batching)
    options.batching = {std::min(rule->most, largest_batching.most),
                        std::min(rule->wait, largest_batching.wait)};
}

terms client_terms::on(const std::shared_ptr<engine>& device) const {
  auto usual = terms_for(options, nullptr);
  usual.payer = payer(device);
  return usual;
}

} // namespace compute::detail
