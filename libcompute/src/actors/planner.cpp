#include "actors/planner.hpp"

#include "engine/engine.hpp"

namespace compute::detail {

std::shared_ptr<const planner> planner::renewed(manager_core& core) const {
  if (!make_again_)
    throw context_lost().within(*label);
  return renewable(core, make_again_);
}

std::shared_ptr<const planner> planner::renewable(manager_core& core, maker make) {
  auto made = make(core);
  made->make_again_ = std::move(make);
  return made;
}

} // namespace compute::detail
