#pragma once

#include "algorithms/matmul/families.hpp"
#include "algorithms/program_builder.hpp"
#include "compute/algorithms/matmul.hpp"

namespace compute::detail {

/// The sizes of C = alpha A B + beta C, laid out as `product` in matmul.cl.
struct product_sizes {
  /// The elements from one row of A or column of B to the next, along k, and between matrices.
  struct steps {
    std::uint64_t outer = 0;
    std::uint64_t depth = 0;
    std::uint64_t batch = 0;
  };

  std::uint64_t m = 0;
  std::uint64_t n = 0;
  std::uint64_t k = 0;
  std::uint64_t batch = 1;
  steps a{};
  steps b{};
  std::uint64_t c_row_step = 0;
  std::uint64_t c_batch_step = 0;
  std::uint64_t splits = 1;
  std::uint64_t split_depth = 0;
  std::uint64_t first_depth = 0;
  /// The number of the work that finishes the elements of C, if any: see FINISH in matmul.cl.
  std::uint64_t finish = 0;
};

/// One product to compute. C does not overlap the factors.
struct product {
  product_sizes sizes;
  region a;
  region b;
  region c;
  argument alpha;
  argument beta;
  /// For FINISH_PARAMETERS.
  std::vector<argument> finish_arguments{};
  /// The first elements of A and of B in their memory, at multiples of 16 bytes.
  std::array<std::uint64_t, 2> starts{};
};

/// Plans matrix products with the kernels of one strategy.
class multiplier {
public:
  /// Builds the kernels, which blocks.
  static std::unique_ptr<const multiplier> make(program_builder& builder, const element_type& type,
                                                matmul_precision precision);

  multiplier(const multiplier&) = delete;
  multiplier& operator=(const multiplier&) = delete;

  virtual ~multiplier() = default;

  void multiply(job_plan& plan, product job) const;

  /// Returns an argument with the value 1 or 0.
  argument constant(job_plan& plan, bool one) const;

protected:
  /// Adds the code that all strategies share.
  multiplier(program_builder& builder, const element_type& type);

  /// Adds the steps for a product that is not empty.
  virtual void add_steps(job_plan& plan, const product& job) const = 0;

  /// How a kernel covers C.
  struct tiling {
    /// The work groups for one part of the depth are `blocks / blocks_per_group`.
    std::size_t blocks;
    /// The blocks that fill the device. If there are far fewer, the depth is split.
    std::size_t enough;
    /// A part of the depth is not shorter than this.
    std::size_t least_depth;
    std::size_t blocks_per_group = 1;
    /// The groups of one slice of a long product, or zero for the usual number.
    std::size_t wave = 0;
    /// If not zero, one launch takes this much of the depth at most. The kernel must add to C at
    /// such steps anyway, so that the order of the sums stays.
    std::size_t most_depth = 0;
  };

  /// Launches a kernel that takes PRODUCT_PARAMETERS and then `more`.
  void launch(job_plan& plan, const own_kernel& kernel, const product& job, const tiling& tiles,
              const std::vector<argument>& more = {}) const;

  const element_type type_;
  const std::size_t compute_units_;
  own_kernel add_splits_;
};

std::unique_ptr<const multiplier> make_cpu_multiplier(program_builder& builder,
                                                      const element_type& type);

/// `products` is 1 or 3 for tensor cores, and else zero.
std::unique_ptr<const multiplier>
make_gpu_multiplier(program_builder& builder, const element_type& type, std::size_t products);

} // namespace compute::detail
