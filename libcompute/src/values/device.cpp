#include "compute/values/device.hpp"

#include "compute/values/errc.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace compute {

namespace {

std::string lower_case(std::string_view text) {
  std::string result{text};
  for (char& c : result)
    if (c >= 'A' && c <= 'Z')
      c = static_cast<char>(c - 'A' + 'a');
  return result;
}

bool allows(const std::string& selector, const device& candidate, bool by_index) {
  if (by_index)
    return selector == std::to_string(candidate.index);
  if (selector == "gpu" || selector == "cpu")
    return selector == to_string(candidate.type);
  return lower_case(candidate.name).find(selector) != std::string::npos ||
         lower_case(candidate.platform.name).find(selector) != std::string::npos;
}

auto rank(const device& candidate) {
  const bool gpu = candidate.type == device_type::gpu;
  return std::tuple{gpu && !candidate.shares_host_memory, gpu, candidate.type != device_type::cpu,
                    candidate.compute_units * candidate.clock_mhz};
}

} // namespace

std::string to_string(device_type type) {
  return type == device_type::cpu ? "cpu" : type == device_type::gpu ? "gpu" : "accelerator";
}

bool device::has_extension(std::string_view extension) const {
  return std::find(extensions.begin(), extensions.end(), extension) != extensions.end();
}

bool detail::is_too_old(const device& info) {
  const auto is_old = [](const std::string& version) {
    return version.starts_with("OpenCL 1.0") || version.starts_with("OpenCL 1.1");
  };
  return is_old(info.version) || is_old(info.platform.version);
}

const device& detail::select_device(std::span<const device> devices, std::string_view selector) {
  if (devices.empty())
    throw failure{errc::no_device,
                  "no OpenCL device was found. Install a driver: your GPU vendor's, or PoCL for "
                  "the CPU (on Debian: apt install pocl-opencl-icd). If PoCL is installed, check "
                  "that its cache folder (POCL_CACHE_DIR, or ~/.cache/pocl) is writable"};
  const auto wanted = lower_case(selector);
  // A longer number is part of a name, as in "4090".
  const bool by_index = !wanted.empty() && wanted.size() <= 2 &&
                        wanted.find_first_not_of("0123456789") == std::string::npos;
  const device* best = nullptr;
  std::string list;
  for (const auto& candidate : devices) {
    if (candidate.available && allows(wanted, candidate, by_index) &&
        (best == nullptr || rank(candidate) > rank(*best)))
      best = &candidate;
    list +=
        fmt::format("\n  {}: {} ({}{})", candidate.index, candidate.name, to_string(candidate.type),
                    is_too_old(candidate) ? ", older than OpenCL 1.2"
                    : candidate.available ? ""
                                          : ", not available");
  }
  if (best == nullptr)
    throw failure{
        errc::no_device,
        fmt::format("no available device matches '{}'. The devices are:{}", selector, list)};
  return *best;
}

} // namespace compute
