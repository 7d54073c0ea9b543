#include "compute/actors/manager.hpp"

#include "compute/internal/actors/manager_core.hpp"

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
  const auto& totals = state_->totals();
  return {totals.builds,
          totals.memory_cache_hits,
          totals.disk_cache_hits,
          totals.launches,
          totals.bytes_uploaded,
          totals.bytes_downloaded,
          totals.device_allocations,
          totals.host_allocations,
          totals.anonymous_failures};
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
