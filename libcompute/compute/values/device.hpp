#pragma once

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

enum class device_type : std::uint8_t { cpu, gpu, accelerator };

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
  /// Whether the device is usable and has a compiler.
  bool available = false;
  bool fp64 = false;
  /// Whether `float` division and square root can be rounded correctly.
  bool correctly_rounded_fp32 = false;
  bool images = false;
  bool shares_host_memory = false;
  std::size_t compute_units = 0;
  std::size_t clock_mhz = 0;
  /// The lanes of a native `float` vector.
  std::size_t vector_width = 1;
  std::size_t global_memory = 0;
  std::size_t max_allocation = 0;
  std::size_t local_memory = 0;
  std::size_t constant_memory = 0;
  /// The alignment of a buffer's start.
  std::size_t alignment = 1;
  std::size_t max_group_size = 0;
  dims max_local_size;
  dims max_image_2d;
  dims max_image_3d;
  /// `HOST:PORT` for a device of another node, whose list `index` then refers to. Else empty.
  std::string node;
  /// How the manager reaches a device of another node. Zero for its own.
  std::size_t route = 0;

  bool has_extension(std::string_view extension) const;
};

/// Where to build, spawn or allocate: a device, a group or a node, or else the default device.
/// It is valid with the manager that it came from.
class target {
public:
  target() = default;

  target(const device& where) : index_{where.index}, route_{where.route} {}

  std::optional<std::size_t> device_index() const noexcept { return index_; }

  /// Returns zero for a device of the manager's own.
  std::size_t route() const noexcept { return route_; }

private:
  std::optional<std::size_t> index_;
  std::size_t route_ = 0;
};

namespace detail {

/// Returns the best available device that `selector` allows: an index, `gpu`, `cpu`, part of a
/// device's or platform's name, or nothing. Throws a `failure` if there is none.
const device& select_device(std::span<const device> devices, std::string_view selector);

} // namespace detail

} // namespace compute
