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
  /// Whether A has the type of B and B that of A. C then has one column.
  bool is_turned = false;
};

/// What is multiplied, and how.
struct product_types {
  /// Returns the type of the sums, and of alpha and beta.
  element_type sum() const { return is_narrow(result) ? element_type_of<float> : result; }

  element_type a;
  element_type b;
  element_type result;
  matmul_precision precision;

  friend bool operator==(const product_types&, const product_types&) = default;
};

/// Plans matrix products with the kernels of one strategy.
class multiplier {
public:
  /// Builds one program of what `builder` has and the kernels, which blocks.
  static std::unique_ptr<const multiplier> make(const program_builder& builder,
                                                const product_types& types);

  multiplier(const multiplier&) = delete;
  multiplier& operator=(const multiplier&) = delete;

  virtual ~multiplier() = default;

  void multiply(job_plan& plan, product job) const;

  /// Returns an argument with the value 1 or 0.
  argument constant(job_plan& plan, bool one) const;

  const std::shared_ptr<const built_program>& program() const noexcept { return program_; }

  const product_types types;

protected:
  /// Adds the code that all strategies share.
  multiplier(program_builder& builder, const product_types& given);

  /// Adds the kernel for a matrix times a vector, whose `text` calls it VECTOR_KERNEL. If the
  /// factors have different types, it adds one for each order.
  void add_vector_kernel(program_builder& builder, std::string_view text) const;

  const own_kernel& vector_kernel(const product& job) const {
    return vector_kernels_.at(job.is_turned ? 1 : 0);
  }

  /// Builds the program, after all its code has been added.
  void build(const program_builder& builder);

  /// Adds the steps for a product that is not empty.
  virtual void add_steps(job_plan& plan, const product& job) const = 0;

  /// How a kernel covers C.
  struct tiling {
    /// Returns into how many parts a depth is split, or less than two.
    std::size_t splits(std::size_t depth) const {
      return std::min<std::size_t>(
          {enough / blocks, depth / std::max<std::size_t>(least_depth, 64), 512});
    }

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
    /// Whether the kernel can only write sums, and so needs `add_splits` for a C of 16 bits.
    bool writes_sums = false;
  };

  /// Launches a kernel that takes PRODUCT_PARAMETERS and then `more`.
  void launch(job_plan& plan, const own_kernel& kernel, const product& job, const tiling& tiles,
              const std::vector<argument>& more = {}) const;

  /// Returns the arguments for PRODUCT_PARAMETERS.
  static std::vector<argument> arguments_of(job_plan& plan, const product& job);

  /// Calls `run` with the product. If the tiling splits its depth, that is a product into scratch
  /// memory, and a launch that adds up the parts follows.
  void split(job_plan& plan, const product& job, const tiling& tiles,
             const std::function<void(const product&)>& run) const;

  /// That of the sums, but unsigned for integers.
  const element_type type_;
  const std::size_t compute_units_;

private:
  void define_factors(program_builder& builder, const element_type& a, const element_type& b) const;

  std::shared_ptr<const built_program> program_;
  own_kernel add_splits_;
  std::array<own_kernel, 2> vector_kernels_;
};

/// Returns the name of a function of narrow.cl, such as `float4_to_half` for "to" and 4 lanes.
std::string narrow_function(std::string_view direction, const element_type& type,
                            std::size_t lanes = 1);

std::unique_ptr<const multiplier> make_cpu_multiplier(program_builder builder,
                                                      const product_types& types);

std::unique_ptr<const multiplier> make_packed_multiplier(program_builder builder,
                                                         const product_types& types);

/// Returns null if the device is no Hopper GPU, or those kernels are not to be used on it.
std::unique_ptr<const multiplier> make_hopper_multiplier(program_builder builder,
                                                         const product_types& types);

} // namespace compute::detail
