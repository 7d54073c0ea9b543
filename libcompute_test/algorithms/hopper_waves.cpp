// How the kernels for Hopper share out their tiles. This needs no such device.

#include "algorithms/matmul/hopper/waves.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <vector>

namespace test {

namespace {

using compute::detail::waves_for;

constexpr std::size_t hopper_units = 132;

/// Returns how often each tile is taken, if each group walks as in tiles.cl and takes at least one.
std::vector<int> takers_of(std::size_t tiles, const compute::detail::tile_waves& shared_out) {
  const auto [wave, rounds, groups] = shared_out;
  std::vector<int> takers(tiles);
  for (std::size_t group = 0; group < groups; ++group) {
    const auto first = group / wave * wave * rounds + group % wave;
    ++takers.at(first);
    for (auto tile = first + wave; tile < std::min(first + wave * rounds, tiles); tile += wave)
      ++takers[tile];
  }
  return takers;
}

} // namespace

TEST_CASE("the waves of a product take each tile once") {
  for (const std::size_t units : {1UL, 2UL, 114UL, hopper_units})
    for (const std::size_t tiles : {1U, 2U, 113U, 131U, 132U, 133U, 263U, 264U, 1031U, 8192U})
      for (const double microseconds : {1.5, 90.0, 200.0, 400.0, 401.0, 2560.0})
        CHECK(takers_of(tiles, waves_for(tiles, microseconds, units)) == std::vector(tiles, 1));
}

TEST_CASE("long tiles leave a compute unit free where that costs little") {
  CHECK(waves_for(8192, 2560, hopper_units).wave == hopper_units - 1);
  CHECK(waves_for(2 * (hopper_units - 1), 2560, hopper_units).wave == hopper_units - 1);
  CHECK(waves_for(32 * hopper_units, 2560, hopper_units).wave == hopper_units - 1);
  CHECK(waves_for(31 * hopper_units, 2560, hopper_units).wave == hopper_units);
  CHECK(waves_for(hopper_units, 2560, hopper_units).wave == hopper_units);
}

TEST_CASE("brief tiles use each compute unit, and give it back soon") {
  const auto brief = waves_for(8192, 90, hopper_units);
  CHECK(brief.wave == hopper_units);
  CHECK(brief.rounds == 4);
}

} // namespace test
