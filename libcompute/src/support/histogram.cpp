#include "support/histogram.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

namespace compute::detail {

void histogram::add(std::uint64_t value) noexcept {
  const auto dropped = std::max<std::size_t>(std::bit_width(value), fine_bits + 1) - fine_bits - 1;
  const auto bin = std::min((dropped << fine_bits) + (value >> dropped), bins_.size() - 1);
  bins_[bin].fetch_add(1, std::memory_order_relaxed);
  raise_to(largest_, value);
}

std::uint64_t histogram::quantile(double fraction) const noexcept {
  std::uint64_t total = 0;
  for (const auto& bin : bins_)
    total += bin.load(std::memory_order_relaxed);
  const auto rank = static_cast<std::uint64_t>(std::ceil(fraction * static_cast<double>(total)));
  std::uint64_t seen = 0;
  for (std::size_t bin = 0; bin + 1 < bins_.size(); ++bin) {
    seen += bins_[bin].load(std::memory_order_relaxed);
    if (seen < rank)
      continue;
    const auto dropped = std::max<std::size_t>(bin >> fine_bits, 1) - 1;
    const auto middle =
        ((bin - (dropped << fine_bits)) << dropped) + (std::uint64_t{1} << dropped) / 2;
    return std::min(middle, largest());
  }
  return largest();
}

} // namespace compute::detail
