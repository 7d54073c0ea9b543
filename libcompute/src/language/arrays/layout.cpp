#include "language/arrays/layout.hpp"

#include <algorithm>
#include <numeric>

namespace compute::detail::lang {

layout layout::tight(const shape& lengths) {
  layout result{0, std::vector<std::int64_t>(lengths.size())};
  std::exclusive_scan(
      lengths.rbegin(), lengths.rend(), result.strides.rbegin(), std::int64_t{1},
      [](std::int64_t x, std::size_t y) { return x * static_cast<std::int64_t>(y); });
  return result;
}

bool layout::is_tight(const shape& lengths) const noexcept {
  std::int64_t expected = 1;
  for (auto i = lengths.size(); i-- > 0; expected *= static_cast<std::int64_t>(lengths[i]))
    if (lengths[i] != 1 && strides[i] != expected)
      return count_of(lengths) == 0;
  return true;
}

layout layout::spread(const shape& own, std::size_t rank) const {
  layout result{offset, std::vector<std::int64_t>(rank - own.size())};
  for (std::size_t i = 0; i < own.size(); ++i)
    result.strides.push_back(own[i] == 1 ? 0 : strides[i]);
  return result;
}

layout layout::viewed(const node& view, std::span<const index_run> runs) const {
  layout result{offset};
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto& chosen = view.selectors[i];
    const auto stride = chosen.is == selector::kind::added ? 0 : strides[chosen.axis];
    result.offset += runs[i].start * stride;
    if (chosen.is != selector::kind::index)
      result.strides.push_back(runs[i].step * stride);
  }
  return result;
}

std::pair<layout, layout> factor_layouts(const graph& code, const measurement& sizes,
                                         node_id product, const layout& left, const layout& right) {
  const auto& a = sizes.shapes[code[product].operands[0]];
  const auto& b = sizes.shapes[code[product].operands[1]];
  const auto rank = std::max({a.size(), b.size(), std::size_t{2}});
  auto column = right.spread(b, b.size() == 1 ? rank - 1 : rank);
  column.strides.resize(rank);
  return {left.spread(a, rank), column};
}

} // namespace compute::detail::lang
