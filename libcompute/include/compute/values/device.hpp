#pragma once

#include "compute/values/access.hpp"
#include "compute/values/nd_range.hpp"

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace compute {

/// An installed OpenCL driver.
struct platform {
  std::string name;
  std::string vendor;
  std::string profile;
  std::string version;
  std::vector<std::string> extensions;
};

/// The kind of a device.
enum class device_type : std::uint8_t { cpu, gpu, accelerator };

/// Returns the enumerator's name.
std::string to_string(device_type type);

/// What a device is and what it can do. Memory sizes are in bytes.
struct device {
  /// The place in the manager's list of devices.
  std::size_t index = 0;
  device_type type = device_type::cpu;
  std::string name;
  std::string vendor;
  std::string profile;
  std::string version;
  std::string language_version;
  std::string driver_version;
  std::vector<std::string> extensions;
  compute::platform platform;
  /// Whether the device is usable, has a compiler, and has OpenCL 1.2 or later.
  bool available = false;
  bool fp64 = false;
  /// Whether `float` division and square root can be rounded correctly.
  bool correctly_rounded_fp32 = false;
  bool images = false;
  /// Whether it can work on the host's memory without a copy.
  bool shares_host_memory = false;
  std::size_t compute_units = 0;
  std::size_t clock_mhz = 0;
  /// The lanes of a native `float` vector.
  std::size_t vector_width = 1;
  std::size_t global_memory = 0;
  /// The largest buffer.
  std::size_t max_allocation = 0;
  std::size_t local_memory = 0;
  std::size_t constant_memory = 0;
  /// The alignment of a buffer's start.
  std::size_t alignment = 1;
  /// The most work items in a work group, in all and then in each dimension.
  std::size_t max_group_size = 0;
  dims max_local_size;
  /// The largest images, in pixels.
  dims max_image_2d;
  dims max_image_3d;
  /// `HOST:PORT` for a device of another node, whose list `index` then refers to. Else empty.
  std::string node;

  /// Tells whether `extensions` has this name.
  bool has_extension(std::string_view extension) const;

private:
  friend detail::access;

  /// How the manager reaches a device of another node. Zero for its own.
  std::size_t state_ = 0;
};

/// Where to build, spawn or allocate: a device, a group or a node, or else the default device.
/// It is valid with the manager that it came from.
class target {
public:
  /// Stands for the default device.
  target() = default;

  /// Stands for one device, of this machine or of another node.
  target(const device& where) : state_{where.index, detail::access::state(where)} {}

private:
  friend detail::access;

  struct {
    std::optional<std::size_t> index;
    std::size_t route;
  } state_{};
};

namespace detail {

/// Returns nothing for the default device.
inline std::optional<std::size_t> index_of(const target& where) noexcept {
  return access::state(where).index;
}

/// Returns zero for a device of the manager's own.
inline std::size_t route_of(const target& where) noexcept {
  return access::state(where).route;
}

/// Tells whether a device or its platform has less than OpenCL 1.2.
bool is_too_old(const device& info);

/// Returns the best available device that `selector` allows: an index, `gpu`, `cpu`, part of a
/// device's or platform's name, or nothing. Throws a `failure` if there is none.
const device& select_device(std::span<const device> devices, std::string_view selector);

} // namespace detail

} // namespace compute
