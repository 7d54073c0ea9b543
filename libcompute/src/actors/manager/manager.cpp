#include "compute/actors/manager.hpp"

#include "actors/manager/manager_core.hpp"
#include "actors/manager/metrics.hpp"

namespace compute {

std::vector<device> detail::devices_of(const manager_core& core) {
  return core.devices();
}

caf::expected<device> detail::default_device_of(const manager_core& core) {
  return attempt([&] { return core.engine_for({})->info(); });
}

caf::expected<device> detail::find_device_of(const manager_core& core, std::string_view selector) {
  return attempt([&]() -> device { return select_device(core.devices(), selector); });
}

statistics detail::statistics_of(const manager_core& core) {
  return snapshot_of(core.totals());
}

caf::actor detail::manager_actor_of(const manager_core& core) {
  return core.handle();
}

manager::manager(caf::actor_system& system, std::string_view selector)
    : basic_manager{detail::manager_core::start(system, selector)} {}

manager::~manager() {
  state_->shut_down();
}

} // namespace compute
