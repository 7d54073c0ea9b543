#include "compute/actors/manager.hpp"

#include "compute/internal/actors/manager_core.hpp"
#include "compute/internal/actors/metrics.hpp"

namespace compute {

std::vector<device> detail::manager_base::devices() const {
  return state_->devices();
}

caf::expected<device> detail::manager_base::default_device() const {
  return attempt([&] { return state_->engine_for({})->info(); });
}

caf::expected<device> detail::manager_base::find_device(std::string_view selector) const {
  return attempt([&]() -> device { return select_device(devices(), selector); });
}

statistics detail::manager_base::statistics() const {
  return snapshot_of(state_->totals());
}

caf::actor detail::manager_base::handle() const {
  return state_->handle();
}

manager::manager(caf::actor_system& system, std::string_view selector)
    : basic_manager{detail::manager_core::start(system, selector)} {}

manager::~manager() {
  state_->shut_down();
}

} // namespace compute
