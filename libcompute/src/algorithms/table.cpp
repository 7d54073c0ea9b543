#include "algorithms/descriptor.hpp"

/// The algorithms. For each NAME, a folder here defines `descriptor describe_NAME()`. The tuner
/// takes them in this order.
// clang-format off
#define COMPUTE_ALGORITHMS(entry) \
  entry(reduce) \
  entry(dot) \
  entry(scan) \
  entry(filter) \
  entry(sort) \
  entry(matmul) \
  entry(gemm) \
  entry(matvec) \
  entry(transpose) \
  entry(transform) \
  entry(script) \
  entry(top_k) \
  entry(reduce_by_key) \
  entry(bincount) \
  entry(histogram) \
  entry(uniform) \
  entry(normal) \
  entry(sparse_matmul)
// clang-format on

namespace compute::detail {

#define COMPUTE_DECLARE(name) descriptor describe_##name();
COMPUTE_ALGORITHMS(COMPUTE_DECLARE)

std::span<const descriptor> all_descriptors() {
#define COMPUTE_DESCRIBE(name) describe_##name(),
  static const std::array table{COMPUTE_ALGORITHMS(COMPUTE_DESCRIBE)};
  return table;
}

} // namespace compute::detail
