#pragma once

#include "compute/values/device.hpp"

namespace compute::driver {

/// Where a driver gives more or less than the specification. No other file asks for its name.
struct quirks {
  /// A buffer over host memory is that memory at all times, so neither side needs a transfer to see
  /// the other's finished writes.
  bool coherent_host_memory = false;
  /// The work-group limit reported for a kernel is too low. A real excess fails cleanly at enqueue.
  bool understates_group_size = false;
  /// When a command fails, so do the later ones in its queue. Only the last one's event is needed.
  bool passes_failures_on = false;
  /// The compiler takes NVIDIA's options and inline PTX. A warp has 32 items, and a work group that
  /// has started keeps running while others wait for it.
  bool nvidia_compiler = false;
  /// `clCreateBufferNV` makes a buffer that lies in host memory, which kernels then use directly.
  bool host_located_buffers = false;
  /// Replaying a command buffer takes longer than enqueueing its commands.
  bool slow_command_buffers = false;
  /// It crashes when several threads wait for one queue.
  bool one_waiter_per_queue = false;
};

inline quirks quirks_of(const device& info) {
  const bool pocl_cpu =
      info.platform.name == "Portable Computing Language" && info.type == device_type::cpu;
  const bool nvidia = info.platform.name.starts_with("NVIDIA");
  return {.coherent_host_memory = pocl_cpu,
          .understates_group_size = nvidia,
          .passes_failures_on = nvidia || pocl_cpu,
          .nvidia_compiler = nvidia,
          .host_located_buffers = nvidia,
          .slow_command_buffers = pocl_cpu,
          .one_waiter_per_queue = info.platform.name == "Oclgrind"};
}

} // namespace compute::driver
