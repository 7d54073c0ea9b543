#include "algorithms/matmul/families.hpp"

#include <bit>

namespace compute::detail {

namespace {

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

} // namespace compute::detail
