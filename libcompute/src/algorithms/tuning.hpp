#pragma once

#include "compute/algorithms/algorithm.hpp"

#include <functional>
#include <optional>

/// The parameters of the built-in kernels. docs/algorithms.md describes each.
namespace compute::detail {

/// Which kernels the built-in actors use on a device.
enum class strategy : std::uint8_t {
  cpu, ///< Work groups of one item, with vector registers and cache blocking.
  gpu, ///< Cooperating work items, in portable OpenCL C.
  ptx, ///< The same, with NVIDIA's instructions where they pay.
};

/// Returns the strategy that the option `compute.strategy` stands for on this device.
strategy choose_strategy(const manager_core& core, target where);

/// One parameter. The kernel sees it as a macro, with the name in capitals.
struct knob {
  std::string name;
  std::size_t preset;
  /// What the tuner tries, and what a tuning file may hold.
  std::vector<std::size_t> choices;
};

/// Kernels that are tuned together.
struct kernel_family {
  tuning presets() const;

  /// Tells whether `values` has one of the choices for each knob, and fits.
  bool allows(const tuning& values) const;

  /// Such as `gpu.matmul.32`, for the strategy, the algorithm and the bits of an element.
  std::string name;
  std::vector<knob> knobs;
  /// Tells whether the values suit each other and the device.
  std::function<bool(const tuning&)> fits = [](const tuning&) { return true; };
};

/// What a family depends on. `element_size` is in bytes.
struct family_key {
  const device& info;
  strategy kernels;
  std::size_t element_size;
};

/// Returns the elements in one vector register of a CPU.
std::size_t vector_lanes(const family_key& key);

kernel_family matmul_family(const family_key& key);

/// Matrix products on tensor cores, with one or three `products` for each.
kernel_family tensor_family(const family_key& key, std::size_t products);

kernel_family reduce_family(const family_key& key);

kernel_family scan_family(const family_key& key);

kernel_family sort_family(const family_key& key);

} // namespace compute::detail
