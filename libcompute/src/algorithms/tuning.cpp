#include "algorithms/tuning.hpp"

#include "actors/manager/manager_core.hpp"

#include <fmt/core.h>

#include <bit>

namespace compute::detail {

namespace {

kernel_family make_family(const family_key& key, const char* algorithm, std::vector<knob> knobs) {
  constexpr std::array strategies{"cpu", "gpu", "ptx"};
  return {fmt::format("{}.{}.{}", strategies.at(static_cast<std::size_t>(key.kernels)), algorithm,
                      8 * key.element_size),
          std::move(knobs)};
}

/// Returns the local memory that arrays may take. NVIDIA keeps a little for itself.
std::size_t local_room(const family_key& key) {
  return key.info.local_memory - (key.kernels == strategy::ptx ? 64 : 0);
}

kernel_family cpu_matmul_family(const family_key& key) {
  const auto vector_bytes = vector_lanes(key) * key.element_size;
  auto family = make_family(key, "matmul",
                            {{"rows", vector_bytes == 64 ? 12U : 6U, {3, 4, 6, 8, 12, 14}},
                             {"vectors", 2, {1, 2, 3, 4}},
                             {"depth", 256, {8, 16, 32, 64, 128, 192, 256, 384, 512}},
                             {"panels", vector_bytes == 64 ? 8U : 16U, {1, 2, 4, 8, 16, 32}}});
  family.fits = [=, size = key.element_size, room = local_room(key)](const tuning& x) {
    const auto registers = (x.at("rows") + 1) * x.at("vectors") + 1;
    return registers <= (vector_bytes == 64 ? 32 : 16) &&
           x.at("depth") *
                   (x.at("panels") * x.at("vectors") * vector_bytes + x.at("rows") * size) <=
               room;
  };
  auto& depth = family.knobs[2].preset;
  auto& panels = family.knobs[3].preset;
  while (!family.fits(family.presets()) && depth > 8)
    (8 * panels > depth ? panels : depth) /= 2;
  return family;
}

} // namespace

strategy choose_strategy(const manager_core& core, target where) {
  const auto owner = core.engine_for(where);
  const auto& info = owner->info();
  const auto& wanted = core.options().strategy;
  if (wanted != "auto" && wanted != "cpu" && wanted != "gpu")
    throw failure{errc::invalid_argument,
                  fmt::format("compute.strategy is '{}', and must be auto, cpu or gpu", wanted)};
  const bool has_groups = info.max_group_size >= 256 && info.max_local_size[0] >= 256 &&
                          info.local_memory >= std::size_t{32} << 10;
  if (wanted == "gpu" && !has_groups)
    throw failure{errc::unsupported,
                  "the gpu strategy needs work groups of 256 items with 32 KiB of local memory"};
  if (wanted == "gpu")
    return strategy::gpu;
  if (wanted == "cpu" || info.type == device_type::cpu || !has_groups)
    return strategy::cpu;
  // Asynchronous copies and tf32 came with compute capability 8.0.
  return owner->quirks().nvidia_compiler &&
                 driver::compute_capability(owner->open().context().device_id()) >= 8
             ? strategy::ptx
             : strategy::gpu;
}

tuning kernel_family::presets() const {
  tuning values;
  for (const auto& next : knobs)
    values[next.name] = next.preset;
  return values;
}

bool kernel_family::allows(const tuning& values) const {
  const auto is_chosen = [&](const knob& next) {
    const auto value = values.find(next.name);
    return value != values.end() &&
           std::find(next.choices.begin(), next.choices.end(), value->second) != next.choices.end();
  };
  return values.size() == knobs.size() && std::all_of(knobs.begin(), knobs.end(), is_chosen) &&
         fits(values);
}

std::size_t vector_lanes(const family_key& key) {
  return std::clamp<std::size_t>(std::bit_floor(key.info.vector_width), 4, 16) * sizeof(float) /
         key.element_size;
}

kernel_family matmul_family(const family_key& key) {
  if (key.kernels == strategy::cpu)
    return cpu_matmul_family(key);
  const bool ptx = key.kernels == strategy::ptx;
  const bool narrow = key.element_size == 4;
  auto family = make_family(key, "matmul",
                            {{"rows", 8, {4, 8, 16}},
                             {"columns", 8, {4, 8, 16}},
                             {"down", narrow || ptx ? 16U : 8U, {8, 16, 32}},
                             {"across", ptx ? 8U : 16U, {8, 16, 32}},
                             {"depth", narrow && ptx ? 16U : 8U, {4, 8, 16, 32}},
                             {"stages", 2, {2, 3, 4, 5}}});
  family.fits = [ptx, size = key.element_size, room = local_room(key)](const tuning& x) {
    const auto group = x.at("down") * x.at("across");
    const auto height = x.at("down") * x.at("rows");
    const auto width = x.at("across") * x.at("columns");
    const auto slice = x.at("depth") * size;
    return group <= 256 && x.at("rows") * x.at("columns") * size <= 512 &&
           std::min(height, width) >= 64 && std::min(height, width) * slice >= 16 * group &&
           x.at("stages") * (height + width) * slice <= room && (ptx || x.at("stages") == 2);
  };
  return family;
}

kernel_family tensor_family(const family_key& key, std::size_t products) {
  auto family = make_family(key, products == 1 ? "tf32" : "tf32x3",
                            {{"rows", 4, {2, 4}},
                             {"columns", 4, {2, 4}},
                             {"down", 2, {1, 2, 4}},
                             {"across", products == 1 ? 2U : 1U, {1, 2, 4}},
                             {"depth", 16, {8, 16, 32}},
                             {"stages", products == 1 ? 2U : 3U, {2, 3, 4, 5}}});
  family.fits = [room = local_room(key)](const tuning& x) {
    const auto warps = x.at("down") * x.at("across");
    const auto height = 16 * x.at("down") * x.at("rows");
    const auto width = 16 * x.at("across") * x.at("columns");
    const auto slice = x.at("depth") * sizeof(float);
    return warps <= 8 && std::min(height, width) >= 64 &&
           std::min(height, width) * slice >= warps * 32 * 16 &&
           x.at("stages") * (height + width) * slice <= room;
  };
  return family;
}

kernel_family reduce_family(const family_key& key) {
  if (key.kernels == strategy::cpu)
    return make_family(key, "reduce", {{"lanes", 32, {8, 16, 32, 64}}});
  return make_family(key, "reduce",
                     {{"group", 256, {64, 128, 256}},
                      {"batch", key.element_size <= 8 ? 16U : 4U, {4, 8, 16}},
                      {"rounds", 8, {2, 4, 8, 16}}});
}

kernel_family scan_family(const family_key& key) {
  if (key.kernels == strategy::cpu)
    return make_family(key, "scan", {{"items", 8, {4, 8, 16}}, {"waves", 4, {1, 2, 4, 8, 16}}});
  const bool ptx = key.kernels == strategy::ptx;
  const auto items = ptx && key.element_size == 4
                         ? 45
                         : std::max<std::size_t>((ptx ? 128 : 64) / key.element_size, 2) - 1;
  auto family = make_family(key, "scan",
                            {{"group", key.element_size < 32 ? 256U : 128U, {64, 128, 256}},
                             {"items", items, {1, 3, 7, 11, 15, 23, 31, 39, 45}},
                             {"waves", 16, {4, 8, 16, 32}},
                             ptx ? knob{"passes", 1, {1, 2}} : knob{"passes", 2, {2}}});
  family.fits = [size = key.element_size, room = local_room(key)](const tuning& x) {
    // One pass has a group for each tile, whatever `waves` is.
    return x.at("group") * (x.at("items") + 2) * size <= room &&
           (x.at("passes") == 2 || x.at("waves") == 16);
  };
  return family;
}

kernel_family sort_family(const family_key& key) {
  if (key.kernels == strategy::cpu)
    return make_family(key, "sort", {{"waves", 2, {1, 2, 4, 8}}});
  auto family = make_family(key, "sort",
                            {{"items",
                              (key.kernels == strategy::ptx ? 96 : 64) / key.element_size,
                              {4, 8, 12, 16, 20, 24, 32}},
                             {"waves", 32, {4, 8, 16, 32, 64, 128}}});
  family.fits = [size = key.element_size, room = local_room(key)](const tuning& x) {
    return 256 * (std::max<std::size_t>(x.at("items") * size, 32) + 44) <= room;
  };
  return family;
}

} // namespace compute::detail
