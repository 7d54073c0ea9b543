#include "values/csr_layout.hpp"

#include "compute/values/errc.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail {

namespace {

template <class... Args>
[[noreturn]] void refuse_csr(fmt::format_string<Args...> text, Args&&... args) {
  throw failure{errc::invalid_argument, fmt::format(text, std::forward<Args>(args)...)};
}

} // namespace

void check_offsets(std::span<const std::int64_t> offsets, std::size_t lines, std::string_view what,
                   std::size_t entries) {
  if (offsets.size() != lines + 1)
    refuse_csr("{} {} need {} offsets, and there are {}", lines, what, lines + 1, offsets.size());
  if (offsets[0] != 0)
    refuse_csr("the first offset is {}, and not 0", offsets[0]);
  if (const auto fall = std::is_sorted_until(offsets.begin(), offsets.end()); fall != offsets.end())
    refuse_csr("the offset {} at [{}] is less than the one before it, {}", *fall,
               fall - offsets.begin(), fall[-1]);
  if (static_cast<std::size_t>(offsets.back()) != entries)
    refuse_csr("the last offset is {}, and there are {} values", offsets.back(), entries);
}

void csr_layout::check_limits() const {
  if (std::max({rows, columns, entries}) > most)
    refuse_csr("a sparse matrix has {} rows, {} columns and {} entries; the limit of each is {}",
               rows, columns, entries, most);
}

std::vector<std::uint32_t> pack_csr(const csr_layout& layout, std::span<const std::int64_t> offsets,
                                    std::span<const std::int64_t> indices,
                                    std::span<const std::byte> values) {
  layout.check_limits();
  if (indices.size() != layout.entries)
    refuse_csr("there are {} column indices and {} values", indices.size(), layout.entries);
  check_offsets(offsets, layout.rows, "rows", layout.entries);
  const auto is_outside = [&](std::int64_t x) {
    return static_cast<std::size_t>(x) >= layout.columns;
  };
  if (const auto bad = std::find_if(indices.begin(), indices.end(), is_outside);
      bad != indices.end()) {
    const auto place = bad - indices.begin();
    refuse_csr("the column {} at [{}], in row {}, is out of range for {} columns", *bad, place,
               std::upper_bound(offsets.begin(), offsets.end(), place) - offsets.begin() - 1,
               layout.columns);
  }
  const auto length = layout.values_start() + values.size() / sizeof(std::uint32_t);
  std::vector<std::uint32_t> words(length + 2);
  const auto part = [&](std::size_t start) { return std::span{words}.subspan(start); };
  const auto narrow = [](std::int64_t x) { return static_cast<std::uint32_t>(x); };
  std::ranges::transform(offsets, words.begin(), narrow);
  std::uint32_t row = 0;
  bool cuts_rows = false;
  for (std::size_t tile = 0; tile <= layout.tiles(); ++tile) {
    const auto steps = std::min(tile * csr_layout::tile_length, layout.rows + layout.entries);
    while (row < layout.rows && words[row + 1] + row < steps)
      ++row;
    const auto entry = static_cast<std::uint32_t>(steps - row);
    const bool cuts = entry - words[row] > csr_layout::tile_room - csr_layout::tile_length;
    words[layout.marks_start() + 2 * tile] = row;
    words[layout.marks_start() + 2 * tile + 1] = cuts ? entry : words[row];
    cuts_rows = cuts_rows || cuts;
  }
  std::ranges::transform(indices, part(layout.columns_start()).begin(), narrow);
  std::ranges::copy(values, std::as_writable_bytes(part(layout.values_start())).begin());
  words.resize(cuts_rows ? length + 2 : length);
  return words;
}

} // namespace compute::detail
