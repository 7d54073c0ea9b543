#include "command.hpp"
#include "host.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

namespace compute::cli {

namespace {

using json = nlohmann::ordered_json;

json list_of(const dims& values) {
  return std::vector(values.data(), values.data() + values.size());
}

json describe(const device& info, bool is_default) {
  const auto& platform = info.platform;
  return {{"index", info.index},
          {"node", info.node.empty() ? json{} : json(info.node)},
          {"default", is_default},
          {"name", info.name},
          {"type", to_string(info.type)},
          {"vendor", info.vendor},
          {"profile", info.profile},
          {"version", info.version},
          {"language_version", info.language_version},
          {"driver_version", info.driver_version},
          {"available", info.available},
          {"fp64", info.fp64},
          {"images", info.images},
          {"shares_host_memory", info.shares_host_memory},
          {"compute_units", info.compute_units},
          {"clock_mhz", info.clock_mhz},
          {"vector_width", info.vector_width},
          {"global_memory", info.global_memory},
          {"max_allocation", info.max_allocation},
          {"local_memory", info.local_memory},
          {"constant_memory", info.constant_memory},
          {"alignment", info.alignment},
          {"max_group_size", info.max_group_size},
          {"max_local_size", list_of(info.max_local_size)},
          {"max_image_2d", list_of(info.max_image_2d)},
          {"max_image_3d", list_of(info.max_image_3d)},
          {"extensions", info.extensions},
          {"platform",
           {{"name", platform.name},
            {"vendor", platform.vendor},
            {"profile", platform.profile},
            {"version", platform.version},
            {"extensions", platform.extensions}}}};
}

void print(const device& info, bool is_default) {
  fmt::print("{} {}: {}{}{}\n", is_default ? '*' : ' ', info.index, info.name,
             is_default ? " (default)" : "", info.available ? "" : " (not available)");
  fmt::print("     {}, {} compute units, {:.1f} GiB{}{}\n", to_string(info.type),
             info.compute_units, static_cast<double>(info.global_memory) / (1 << 30),
             info.fp64 ? ", fp64" : "", info.images ? ", images" : "");
  fmt::print("     {}, driver {}, {}\n", info.platform.name, info.driver_version,
             info.language_version);
}

void list_devices(host& on, bool as_json) {
  const auto chosen = on.mgr().default_device();
  auto list = json::array();
  const auto add = [&](const std::vector<device>& devices, std::size_t default_index) {
    for (const auto& info : devices) {
      if (as_json)
        list.push_back(describe(info, info.index == default_index));
      else
        print(info, info.index == default_index);
    }
  };
  const auto nodes = on.nodes();
  if (nodes.empty())
    add(on.mgr().devices(), chosen ? chosen->index : SIZE_MAX);
  for (const auto& other : nodes) {
    if (!as_json)
      fmt::print("node {}\n", other.devices.front().node);
    add(other.devices, on.chosen_on(other).index);
  }
  if (as_json)
    fmt::print("{}\n", list.dump(2, ' ', false, json::error_handler_t::replace));
  if (nodes.empty())
    value_of(chosen);
}

action declare_devices(arguments& line) {
  const auto as_json = std::make_shared<bool>();
  line.flag("--json", *as_json, "Print all properties as JSON");
  return [as_json](host& on) { list_devices(on, *as_json); };
}

const command devices{"devices", "List the OpenCL devices and mark the default", declare_devices};

} // namespace

} // namespace compute::cli
