#include "engine/terms.hpp"

namespace compute::detail {

class account {};

std::shared_ptr<account> make_account(bool) {
  return std::make_shared<account>();
}

} // namespace compute::detail
