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

class engine;

/// Returns the major number of an NVIDIA GPU's compute capability, and zero for other devices.
unsigned capability_of(engine& device);

/// Returns the strategy that the option `compute.strategy` stands for on this device.
strategy choose_strategy(const manager_core& core, target where);

/// Tells whether large products on this device are to try the kernels for Hopper.
bool uses_hopper(const manager_core& core, target where);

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

  /// Returns the presets. If they do not fit the device, the last knob that can make room is lower.
  tuning fitted_presets() const;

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
  /// The local memory to do without, as a built kernel has been seen to take more than its arrays.
  std::size_t spared_bytes = 0;
  bool uses_hopper = false;
};

kernel_family make_family(const family_key& key, const char* algorithm, std::vector<knob> knobs);

/// Returns the local memory that arrays may take. NVIDIA keeps a little for itself.
std::size_t local_room(const family_key& key);

/// An array of unsigned integers of 4 or 8 bytes.
struct word_span {
  std::size_t size() const noexcept { return bytes.size() / word_size; }

  std::uint64_t operator[](std::size_t index) const noexcept {
    return word_size == 4 ? reinterpret_cast<const std::uint32_t*>(bytes.data())[index]
                          : reinterpret_cast<const std::uint64_t*>(bytes.data())[index];
  }

  /// Drops the bits that a word lacks.
  std::uint64_t wrap(std::uint64_t value) const noexcept {
    return word_size == 4 ? value & UINT32_MAX : value;
  }

  std::span<const std::byte> bytes;
  std::size_t word_size;
};

/// A family, and how the tuner has an actor use it.
struct tuning_case {
  kernel_family family;
  /// Checks what the actor makes of an array. If null, the actor multiplies two matrices.
  bool (*is_right)(word_span input, word_span result) = nullptr;
  option_map options{};
};

} // namespace compute::detail
