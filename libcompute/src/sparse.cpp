#include "compute/sparse.hpp"

#include "values/csr_layout.hpp"

namespace compute::detail {

caf::expected<operand> make_sparse(std::size_t rows, std::size_t columns,
                                   std::span<const std::int64_t> offsets,
                                   std::span<const std::int64_t> indices,
                                   std::span<const std::byte> values, std::size_t value_size) {
  return attempt([&] {
    const csr_layout layout{rows, columns, values.size() / value_size};
    try {
      auto result = to_operand(pack_csr(layout, offsets, indices, values));
      result.shape.size = {columns, rows};
      result.pitch = layout.entries;
      return result;
    } catch (const failure& error) {
      throw error.within("make_csr");
    }
  });
}

} // namespace compute::detail
