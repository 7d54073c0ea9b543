#pragma once

#include "compute/values/device.hpp"

#include <cstdlib>

namespace compute::driver {

/// Where a driver gives more or less than the specification. No other file asks for its name.
struct quirks {
  /// A buffer over host memory is that memory at all times, so neither side needs a transfer to see
  /// the other's finished writes. A remote device looks the same, so this is tried when it opens.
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
  /// Replaying a command buffer is no quicker than enqueueing its commands.
  bool slow_command_buffers = false;
  /// It crashes when several threads wait for one queue.
  bool one_waiter_per_queue = false;
  /// Fetching a program's binary compiles all its kernels, and aborts on some. The driver has a
  /// cache of its own, which builds from source then use.
  bool binary_compiles_all = false;
  /// It can abort if launches of a kernel overlap that have one local size but different ranges.
  bool mixes_up_ranges = false;
  /// It drops its references to a command's sub-buffers after the command has ended. If that frees
  /// one while a command on the parent is being enqueued, it crashes.
  bool frees_sub_buffers_late = false;
  /// With optimization, it turns the portable sort's `scatter` into code that crashes.
  bool miscompiles_scatter = false;
  /// All loops of a work item together take `most_loop_turns`. After that, each ends in silence.
  bool cuts_loops_short = false;
  /// An `int` that was widened to `long` compares with constants as if it had no sign.
  bool widens_wrongly = false;
  /// It may copy a struct wrongly if there is room between or after its members.
  bool miscopies_padding = false;
  /// Its `tgamma` and `lgamma` are wrong for many arguments.
  bool wrong_gamma = false;
  /// It reports images, and aborts when they are used.
  bool aborts_on_images = false;
};

inline constexpr unsigned most_loop_turns = 65535;

inline quirks quirks_of(const device& info) {
  const bool pocl_cpu =
      info.platform.name == "Portable Computing Language" && info.type == device_type::cpu;
  const bool intel_cpu = info.platform.name.starts_with("Intel") && info.type == device_type::cpu;
  const bool nvidia = info.platform.name.starts_with("NVIDIA");
  const bool llvmpipe = info.platform.name == "rusticl" && info.name.starts_with("llvmpipe");
  const auto major = std::strtol(info.driver_version.c_str(), nullptr, 10);
  return {.coherent_host_memory = pocl_cpu,
          .understates_group_size = nvidia || llvmpipe,
          .passes_failures_on = nvidia || pocl_cpu,
          .nvidia_compiler = nvidia,
          .host_located_buffers = nvidia,
          .slow_command_buffers = pocl_cpu || intel_cpu,
          .one_waiter_per_queue = info.platform.name == "Oclgrind",
          .binary_compiles_all = pocl_cpu,
          .mixes_up_ranges = pocl_cpu && major < 6,
          .frees_sub_buffers_late = pocl_cpu && major >= 7,
          .miscompiles_scatter = pocl_cpu && !info.driver_version.starts_with("3."),
          .cuts_loops_short = llvmpipe,
          .widens_wrongly = llvmpipe,
          .miscopies_padding = llvmpipe,
          .wrong_gamma = llvmpipe,
          .aborts_on_images = llvmpipe && info.driver_version.starts_with("22.")};
}

/// Returns why a device takes no image.
inline std::string no_images_on(const device& info) {
  return "the device '" + info.name + "' has no images" +
         (quirks_of(info).aborts_on_images ? " that work: its driver aborts on them" : "");
}

} // namespace compute::driver
