#include "files/reorder.hpp"

#include "files/array.hpp"

#include <algorithm>
#include <bit>

namespace compute::files {

namespace {

// Transposing in tiles keeps both sides in the cache.
constexpr std::size_t tile = 16;

template <class F>
void visit_word(std::size_t size, const F& f) {
  visit_among<std::uint8_t, std::uint16_t, std::uint32_t, std::uint64_t>(
      {element_kind::unsigned_integer, size}, f);
}

template <class T>
void gather_words(strided_matrix from, std::byte* to, std::size_t pitch) {
  for (std::size_t top = 0; top < from.rows; top += tile)
    for (std::size_t left = 0; left < from.columns; left += tile)
      for (auto row = top; row < std::min(top + tile, from.rows); ++row)
        for (auto column = left; column < std::min(left + tile, from.columns); ++column) {
          const auto offset = static_cast<std::ptrdiff_t>(row) * from.row_step +
                              static_cast<std::ptrdiff_t>(column) * from.column_step;
          store(to + (row * pitch + column) * sizeof(T),
                load<T>(from.first + offset * std::ptrdiff_t{sizeof(T)}));
        }
}

// Turns a position in C order into the same element's position in Fortran order.
std::size_t fortran_position(std::size_t position, std::span<const std::size_t> shape) {
  std::size_t result = 0;
  for (auto axis = shape.size(); axis-- > 0; position /= shape[axis])
    result = result * shape[axis] + position % shape[axis];
  return result;
}

} // namespace

void gather(const strided_matrix& from, std::byte* to, std::size_t pitch,
            std::size_t element_size) {
  if (element_size <= 8 && std::has_single_bit(element_size)) {
    visit_word(element_size,
               [&]<class T>(std::type_identity<T>) { gather_words<T>(from, to, pitch); });
    return;
  }
  for (std::size_t i = 0; i < from.rows * from.columns; ++i) {
    const auto offset = static_cast<std::ptrdiff_t>(i / from.columns) * from.row_step +
                        static_cast<std::ptrdiff_t>(i % from.columns) * from.column_step;
    std::copy_n(from.first + offset * static_cast<std::ptrdiff_t>(element_size), element_size,
                to + (i / from.columns * pitch + i % from.columns) * element_size);
  }
}

std::vector<std::byte> fortran_to_c_order(std::vector<std::byte> bytes,
                                          std::vector<std::size_t> shape,
                                          std::size_t element_size) {
  std::erase(shape, std::size_t{1});
  if (bytes.empty() || shape.size() < 2)
    return bytes;
  // Each index of the inner axes has one matrix, made of the first axis and the last.
  const auto inner = std::span{shape}.subspan(1, shape.size() - 2);
  const auto rows = shape.front();
  const auto columns = shape.back();
  const auto matrices = bytes.size() / element_size / rows / columns;
  std::vector<std::byte> result(bytes.size());
  for (std::size_t i = 0; i < matrices; ++i)
    gather({&bytes[fortran_position(i, inner) * rows * element_size], rows, columns, 1,
            static_cast<std::ptrdiff_t>(matrices * rows)},
           &result[i * columns * element_size], matrices * columns, element_size);
  return result;
}

void swap_byte_order(std::span<std::byte> bytes, std::size_t element_size) {
  visit_word(element_size, [bytes]<class T>(std::type_identity<T>) {
    for (std::size_t i = 0; i < bytes.size(); i += sizeof(T))
      std::reverse(bytes.data() + i, bytes.data() + i + sizeof(T));
  });
}

} // namespace compute::files
