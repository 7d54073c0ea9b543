#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace compute::detail {

/// Counts numbers in eight bins for each doubling. Any thread may use it.
class histogram {
public:
  void add(std::uint64_t value) noexcept;

  /// Returns about the least value that `fraction` of all do not exceed, or zero if there are none.
  std::uint64_t quantile(double fraction) const noexcept;

  std::uint64_t largest() const noexcept { return largest_.load(std::memory_order_relaxed); }

private:
  static constexpr unsigned fine_bits = 3;
  /// Numbers beyond so many bits share the last bin.
  static constexpr unsigned most_bits = 36;

  std::array<std::atomic<std::uint64_t>, (most_bits - fine_bits + 1) << fine_bits> bins_{};
  std::atomic<std::uint64_t> largest_{0};
};

/// Makes `known` at least `value`.
inline void raise_to(std::atomic<std::uint64_t>& known, std::uint64_t value) noexcept {
  for (auto old = known.load(std::memory_order_relaxed);
       old < value && !known.compare_exchange_weak(old, value, std::memory_order_relaxed);) {
  }
}

} // namespace compute::detail
