#pragma once

#include "compute/values/device.hpp"
#include "driver/handles.hpp"

#include <vector>

namespace compute::driver {

struct physical_device {
  _cl_platform_id* platform = nullptr;
  _cl_device_id* id = nullptr;
  device info;
};

/// Lists the devices of all platforms. A platform or device that fails to answer is left out.
std::vector<physical_device> discover();

physical_device describe(_cl_device_id* id);

/// Returns the major number of an NVIDIA device's generation, and zero for other devices.
unsigned compute_capability(_cl_device_id* id) noexcept;

} // namespace compute::driver
