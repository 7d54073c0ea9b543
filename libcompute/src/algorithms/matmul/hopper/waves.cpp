#include "algorithms/matmul/hopper/waves.hpp"

#include "algorithms/program_builder.hpp"

#include <algorithm>

namespace compute::detail {

namespace {

/// A group stays for so many microseconds, or for one tile.
constexpr double longest_stay = 400;

/// A free compute unit may cost one more turn for so many.
constexpr std::size_t turns_for_one_more = 32;

bool can_spare_a_unit(std::size_t tiles, std::size_t compute_units) {
  const auto turns = divide_up(tiles, compute_units);
  return compute_units > 1 &&
         divide_up(tiles, compute_units - 1) <= turns + turns / turns_for_one_more;
}

} // namespace

tile_waves waves_for(std::size_t tiles, double tile_microseconds, std::size_t compute_units) {
  const bool spares = tile_microseconds > longest_stay && can_spare_a_unit(tiles, compute_units);
  const auto wave = std::min(tiles, spares ? compute_units - 1 : compute_units);
  const auto turns = divide_up(tiles, wave);
  const auto rounds =
      std::clamp<std::size_t>(static_cast<std::size_t>(longest_stay / tile_microseconds), 1, turns);
  const auto full_waves = divide_up(turns, rounds) - 1;
  return {wave, rounds, full_waves * wave + std::min(wave, tiles - full_waves * wave * rounds)};
}

} // namespace compute::detail
