#pragma once

#include <cstddef>
#include <span>
#include <vector>

/// Moves elements of 1, 2, 4 or 8 bytes into the order that the rest of the program expects.
namespace compute::files {

/// A matrix whose neighbours lie any number of elements apart, forwards or backwards.
struct strided_matrix {
  const std::byte* first;
  std::size_t rows;
  std::size_t columns;
  std::ptrdiff_t row_step;
  std::ptrdiff_t column_step;
};

/// Copies `from` into dense rows that start `pitch` elements apart.
void gather(const strided_matrix& from, std::byte* to, std::size_t pitch, std::size_t element_size);

std::vector<std::byte> fortran_to_c_order(std::vector<std::byte> bytes,
                                          std::vector<std::size_t> shape, std::size_t element_size);

void swap_byte_order(std::span<std::byte> bytes, std::size_t element_size);

} // namespace compute::files
