#pragma once

#include "support/fixture.hpp"

#include <cmath>
#include <random>

namespace test {

/// A system that builds its kernels anew. Writing them to the disk cache would double the time
/// that PoCL compiles.
struct uncached_system : test_system {
  explicit uncached_system(const char* strategy = "auto")
      : test_system{[strategy](caf::actor_system_config& settings) {
          settings.set("compute.cache-size", 0);
          settings.set("compute.strategy", strategy);
        }} {}
};

/// Calls `check` with a system for each strategy that the device can run: its own, and on a
/// CPU the one for GPUs, on a GPU the one without vendor's instructions, and on NVIDIA's the one
/// without the kernels for Hopper.
inline void for_each_strategy(const std::function<void(test_system&)>& check) {
  for (const std::string strategy : {"auto", "gpu", "ptx"}) {
    if (strategy == "ptx" && !current_device().platform.name.starts_with("NVIDIA"))
      continue;
    CAPTURE(strategy);
    uncached_system on{strategy.c_str()};
    check(on);
  }
}

/// Tells whether the device is Oclgrind, which is too slow for the larger sizes.
inline bool simulated() {
  return current_device().name.starts_with("Oclgrind");
}

/// Returns lengths around those of groups and tiles, primes, and one that takes several passes.
inline std::vector<std::size_t> awkward_lengths() {
  if (simulated())
    return {0, 1, 257, 4099};
  return {0,    1,    2,    7,    31,   32,   33,    255,   256,   257,     3839,
          3840, 3841, 4095, 4096, 4097, 8193, 16383, 16384, 16385, 100'003, 300'007};
}

template <class Reply, class Handle, class... Ts>
caf::expected<Reply> ask_on(test_system& on, const Handle& receiver, Ts... values) {
  return post_from<Reply>(on.self, receiver, std::move(values)...).get();
}

/// Returns whole numbers below `bound` in magnitude, so that float arithmetic on them is exact.
template <class T>
std::vector<T> small_numbers(std::size_t count, std::uint64_t seed, int bound = 8) {
  std::mt19937_64 random{seed};
  std::vector<T> values(count);
  for (auto& value : values)
    value = static_cast<T>(static_cast<int>(random() % static_cast<unsigned>(2 * bound - 1)) -
                           (bound - 1));
  return values;
}

/// Returns integers with any bits, or floats between -1 and 1.
template <class T>
std::vector<T> any_numbers(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random{seed};
  std::vector<T> values(count);
  for (auto& value : values) {
    if constexpr (std::is_floating_point_v<T>)
      value = std::uniform_real_distribution<T>{-1, 1}(random);
    else
      value = static_cast<T>(random());
  }
  return values;
}

/// Checks that two arrays have the same bits, and names the first index at which they differ.
template <class T>
void check_same(const std::vector<T>& got, const std::vector<T>& wanted) {
  REQUIRE(got.size() == wanted.size());
  using bits = std::array<unsigned char, sizeof(T)>;
  std::size_t index = 0;
  while (index < got.size() &&
         std::bit_cast<bits>(got[index]) == std::bit_cast<bits>(wanted[index]))
    ++index;
  CHECK(index == got.size());
}

/// An operator that does not commute: it chains the maps x -> x * high + low, on 32 bits each.
inline const operation chain_maps{"upsample(HIGH(a) * HIGH(b), (uint)a * HIGH(b) + (uint)b)",
                                  "1ul << 32", "#define HIGH(x) (uint)((x) >> 32)"};

constexpr std::uint64_t no_map = std::uint64_t{1} << 32;

inline std::uint64_t chained(std::uint64_t a, std::uint64_t b) {
  return ((a >> 32) * (b >> 32)) << 32 | ((a * (b >> 32) + b) & UINT32_MAX);
}

/// Returns maps with odd factors, so that each one affects the end of a chain.
inline std::vector<std::uint64_t> any_maps(std::size_t count) {
  auto maps = any_numbers<std::uint64_t>(count, count);
  for (auto& map : maps)
    map |= no_map;
  return maps;
}

} // namespace test
