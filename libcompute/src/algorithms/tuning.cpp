#include "algorithms/tuning.hpp"

#include "actors/manager/manager_core.hpp"

#include <fmt/core.h>

namespace compute::detail {

unsigned capability_of(engine& device) {
  return device.quirks().nvidia_compiler
             ? driver::compute_capability(device.open().context().device_id())
             : 0;
}

strategy choose_strategy(const manager_core& core, target where) {
  const auto owner = core.engine_for(where);
  const auto& info = owner->info();
  const auto& wanted = core.options().strategy;
  if (wanted != "auto" && wanted != "cpu" && wanted != "gpu" && wanted != "ptx")
    throw failure{
        errc::invalid_argument,
        fmt::format("compute.strategy is '{}', and must be auto, cpu, gpu or ptx", wanted)};
  const bool has_groups = info.max_group_size >= 256 && info.max_local_size[0] >= 256 &&
                          info.local_memory >= std::size_t{32} << 10;
  if (wanted == "gpu" && !has_groups)
    throw failure{errc::unsupported,
                  "the gpu strategy needs work groups of 256 items with 32 KiB of local memory"};
  if (wanted == "gpu")
    return strategy::gpu;
  // Asynchronous copies and tf32 came with compute capability 8.0.
  const bool takes_ptx = capability_of(*owner) >= 8;
  if (wanted == "ptx" && !takes_ptx)
    throw failure{errc::unsupported,
                  "the ptx strategy needs an NVIDIA GPU of compute capability 8.0 or more"};
  // A CPU's few work items have long loops.
  const bool is_cpu = info.type == device_type::cpu && !owner->quirks().cuts_loops_short;
  if (wanted == "cpu" || is_cpu || !has_groups)
    return strategy::cpu;
  return takes_ptx ? strategy::ptx : strategy::gpu;
}

bool uses_hopper(const manager_core& core, target where) {
  return core.options().strategy == "auto" && !core.hopper_has_failed &&
         capability_of(*core.engine_for(where)) == 9;
}

tuning kernel_family::presets() const {
  tuning values;
  for (const auto& next : knobs)
    values[next.name] = next.preset;
  return values;
}

tuning kernel_family::fitted_presets() const {
  auto values = presets();
  if (fits(values))
    return values;
  for (auto next = knobs.rbegin(); next != knobs.rend(); ++next) {
    auto smaller = values;
    for (auto choice = next->choices.rbegin(); choice != next->choices.rend(); ++choice)
      if ((smaller[next->name] = *choice) < next->preset && fits(smaller))
        return smaller;
  }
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

kernel_family make_family(const family_key& key, const char* algorithm, std::vector<knob> knobs) {
  constexpr std::array strategies{"cpu", "gpu", "ptx"};
  return {fmt::format("{}.{}.{}", strategies.at(static_cast<std::size_t>(key.kernels)), algorithm,
                      8 * key.element_size),
          std::move(knobs)};
}

std::size_t local_room(const family_key& key) {
  return key.info.local_memory - key.spared_bytes - (key.kernels == strategy::ptx ? 64 : 0);
}

} // namespace compute::detail
