#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace compute::detail {

/// Where the parts of a sparse matrix lie in its one array, in words of 32 bits:
///
///     | offsets: rows + 1 | marks: 2 (tiles + 1) | columns: entries | values | 0 or 2 zeros |
///
/// Think of each row as its entries and then an end. `tile_length` of these steps are a tile, so
/// all tiles are the same amount of work, whatever the rows' lengths are. A tile's marks are its
/// first row and its first entry. It starts at the start of that row if it then still fits
/// `tile_room`. The zeros say that some tile does not.
struct csr_layout {
  static constexpr std::size_t tile_length = 1920;
  static constexpr std::size_t tile_room = 2048;
  /// The most rows, columns and entries.
  static constexpr std::size_t most = INT32_MAX;

  /// Throws for a size beyond `most`.
  void check_limits() const;

  std::size_t tiles() const noexcept { return (rows + entries + tile_length - 1) / tile_length; }

  std::size_t marks_start() const noexcept { return rows + 1; }

  std::size_t columns_start() const noexcept { return marks_start() + 2 * (tiles() + 1); }

  std::size_t values_start() const noexcept { return (columns_start() + entries + 1) / 2 * 2; }

  /// Leaves out the zeros.
  std::size_t words(std::size_t value_size) const noexcept {
    return values_start() + entries * value_size / sizeof(std::uint32_t);
  }

  std::size_t rows = 0;
  std::size_t columns = 0;
  std::size_t entries = 0;
};

/// Throws unless the offsets divide the entries among `lines`, which are rows or columns.
void check_offsets(std::span<const std::int64_t> offsets, std::size_t lines, std::string_view what,
                   std::size_t entries);

/// Checks the three arrays of a CSR matrix, and returns them as one.
std::vector<std::uint32_t> pack_csr(const csr_layout& layout, std::span<const std::int64_t> offsets,
                                    std::span<const std::int64_t> indices,
                                    std::span<const std::byte> values);

} // namespace compute::detail
