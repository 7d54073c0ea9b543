#pragma once

#include "compute/actors/message_adapter.hpp"
#include "compute/algorithms/operation.hpp"

namespace compute::detail {

/// How one large request divides into independent runs of units, such as rows or elements.
struct division {
  std::size_t units;
  /// Parts start at multiples of this.
  std::size_t granule;
  /// The bytes that each unit adds to the result. If zero, the parts' results are folded.
  std::size_t result_bytes = 0;
  image_shape result_shape{};
  /// The same for each further result, which is a plain array.
  std::vector<std::size_t> further_bytes{};
  /// If it is not empty, the whole shape of each result.
  std::vector<std::vector<std::size_t>> result_axes{};

  std::size_t bytes_of(std::size_t result) const {
    return result == 0 ? result_bytes : further_bytes[result - 1];
  }
};

/// Smaller requests are not worth dividing.
constexpr std::size_t least_divided_elements = 1 << 20;

/// Parts keep the alignment of the whole.
constexpr std::size_t element_granule = 4096;

/// Divides the requests of an algorithm whose values are on the host.
struct splitter {
  /// Returns nothing for a request that is small, or wrong.
  std::function<std::optional<division>(const request_values&)> divide;
  std::function<request_values(const request_values&, std::size_t first, std::size_t count)> part;
  /// Combines the parts' results, in order.
  std::function<operand(std::span<const operand>)> fold{};
};

/// Returns a request whose arrays share the memory of another's.
request_values borrow(const request_values& whole);

/// Leaves only some bytes of an array on the host.
void narrow(operand& array, std::size_t offset, std::size_t bytes);

/// Divides element-wise work. `sizes` has the element size of each input that is divided, and zero
/// for the others.
splitter by_elements(const std::vector<std::size_t>& sizes, std::size_t result_bytes);

/// Divides a reduction to one `type`. Returns nothing if the host cannot combine the results of
/// `op`.
std::optional<splitter> folding(const std::vector<std::size_t>& sizes, const operation& op,
                                const element_type& type);

} // namespace compute::detail
