#pragma once

#include "algorithms/matmul/multiplier.hpp"

namespace compute::detail {

/// The kernels for small and thin products on a GPU. A subclass has those for large ones.
class gpu_multiplier : public multiplier {
protected:
  using multiplier::multiplier;

  /// Adds these kernels to those of the subclass, and builds the program.
  void build_all(program_builder& builder);

  /// Returns false if the other kernels are better, or if the device has no room for copies.
  virtual bool add_large(job_plan& plan, const product& job) const = 0;

  /// Tells whether the device can hold copies of the factors with so many bytes.
  static bool has_room(const job_plan& plan, std::size_t a_bytes, std::size_t b_bytes);

  /// Tells whether the program gets the kernels of matmul_aligned.cl.
  bool has_aligned(const program_builder& builder) const;

private:
  void add_steps(job_plan& plan, const product& job) const final;
  bool has_aligned_a(const product_sizes& sizes) const;
  bool is_aligned(const product& job) const;
  void add_dots(job_plan& plan, const product& job) const;

  own_kernel small_;
  own_kernel medium_;
  bool has_aligned_ = false;
  own_kernel aligned_;
  /// For a B that is not aligned.
  own_kernel tall_;
};

} // namespace compute::detail
