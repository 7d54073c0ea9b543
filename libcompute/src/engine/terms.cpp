#include "engine/terms.hpp"

#include "engine/schedule/fair_queue.hpp"

namespace compute::detail {

std::shared_ptr<account> make_account(bool is_client) {
  return std::make_shared<account>(is_client);
}

} // namespace compute::detail
