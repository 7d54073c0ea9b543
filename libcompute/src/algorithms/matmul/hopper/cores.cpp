#include "algorithms/matmul/hopper/cores.hpp"

#include "compute/values/bfloat16.hpp"

namespace compute::detail {

namespace {

constexpr std::string_view narrow_core =
#include "algorithms/matmul/hopper/core_narrow.cl.inc"
    ;
constexpr std::string_view tf32_core =
#include "algorithms/matmul/hopper/core_tf32.cl.inc"
    ;
constexpr std::string_view fp32_core =
#include "algorithms/matmul/hopper/core_fp32.cl.inc"
    ;
constexpr std::string_view fp64_core =
#include "algorithms/matmul/hopper/core_fp64.cl.inc"
    ;

using enum direction;

// clang-format off
/// In the order of `matmul_precision`.
constexpr std::array<hopper_core, 5> float_cores{{
    {"hopper",        fp32_core,   element_type_of<float>,     7, outer,   outer,  256,  64, 2.1e5, 1.8e5, false},
    {"hopper_tf32",   tf32_core,   element_type_of<float>,    11, along_k, either, 256, 128, 1.6e6, 1.2e6},
    {"hopper_tf32x3", tf32_core,   element_type_of<float>,     7, along_k, outer,  128,  64, 5.6e5, 4.5e5, true, 2},
    {"hopper",        narrow_core, element_type_of<half>,      6, either,  either, 256, 128, 3.0e6, 2.3e6},
    {"hopper",        narrow_core, element_type_of<bfloat16>, 10, either,  either, 256, 128, 3.0e6, 2.3e6}}};

constexpr hopper_core double_core
    {"hopper",        fp64_core,   element_type_of<double>,    9, along_k, outer,  128,  64, 2.4e5, 2.3e5, false};
// clang-format on

} // namespace

std::size_t hopper_core::most_stages(std::size_t height) const {
  constexpr std::size_t local_memory = std::size_t{226} << 10;
  const auto buffers = std::size_t{4} * 32 * 64 * std::max<std::size_t>(tile_type.size, 4);
  return (local_memory - buffers) / ((a_parts * height + 128) * 128);
}

kernel_family hopper_core::tuning(const family_key& key) const {
  auto result = make_family(
      {key.info, key.kernels, tile_type.size}, family,
      {{"height", tall, {128, 256}}, {"stages", 4, {2, 3, 4, 5, 6}}, {"band", 16, {4, 8, 16, 32}}});
  result.fits = [this](const detail::tuning& x) {
    return x.at("height") <= tall && x.at("stages") <= most_stages(x.at("height"));
  };
  return result;
}

const hopper_core* hopper_core_for(const element_type& sum, matmul_precision precision) {
  if (sum == element_type_of<float>)
    return &float_cores.at(static_cast<std::size_t>(precision));
  return sum == element_type_of<double> ? &double_core : nullptr;
}

} // namespace compute::detail
