#include "algorithms/matmul/multiplier.hpp"

#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

static_assert(sizeof(product_sizes) == 16 * sizeof(std::uint64_t));

std::unique_ptr<const multiplier>
multiplier::make(program_builder& builder, const element_type& type, matmul_precision precision) {
  if (precision != matmul_precision::full && type != element_type_of<float>)
    throw failure{
        errc::invalid_argument,
        fmt::format("tf32 and tf32x3 are precisions of float, not of {}", to_string(type))};
  if (builder.kernels == strategy::cpu)
    return make_cpu_multiplier(builder, type);
  if (builder.kernels != strategy::ptx || precision == matmul_precision::full)
    return make_gpu_multiplier(builder, type, 0);
  return make_gpu_multiplier(builder, type, precision == matmul_precision::tf32 ? 1 : 3);
}

multiplier::multiplier(program_builder& builder, const element_type& type)
    : type_{type.kind == element_kind::floating_point ? type : unsigned_type(type.size)},
      compute_units_{std::max<std::size_t>(builder.owner->info().compute_units, 1)} {
  builder.define("T", to_string(type_));
  builder.add(
#include "algorithms/matmul/matmul.cl.inc"
  );
}

argument multiplier::constant(job_plan& plan, bool one) const {
  const auto as = [&]<class T>(T) { return plan.value(one ? T{1} : T{0}); };
  if (type_.kind == element_kind::floating_point)
    return type_.size == 4 ? as(float{}) : as(double{});
  return type_.size == 4 ? as(std::uint32_t{}) : as(std::uint64_t{});
}

void multiplier::multiply(job_plan& plan, product job) const {
  auto& sizes = job.sizes;
  if (sizes.m == 0 || sizes.n == 0 || sizes.batch == 0)
    return;
  // Matrices that follow each other like rows, with one right factor, are one tall matrix.
  if (sizes.b.batch == 0 && sizes.a.batch == sizes.m * sizes.a.outer)
    sizes.m *= std::exchange(sizes.batch, 1);
  // One row is computed as the transpose: a matrix times a vector.
  if (sizes.m == 1 && sizes.n > 1 && (sizes.batch == 1 || sizes.c_batch_step == sizes.n)) {
    std::swap(sizes.m, sizes.n);
    std::swap(sizes.a, sizes.b);
    std::swap(job.a, job.b);
    std::swap(job.starts[0], job.starts[1]);
    sizes.c_row_step = 1;
  }
  sizes.split_depth = sizes.k;
  add_steps(plan, job);
}

void multiplier::launch(job_plan& plan, const own_kernel& kernel, const product& job,
                        const tiling& tiles, const std::vector<argument>& more) const {
  const auto run = [&](product part) {
    if (part.sizes.first_depth + part.sizes.split_depth < part.sizes.k)
      part.sizes.finish = 0;
    const auto groups = divide_up(tiles.blocks * part.sizes.splits, tiles.blocks_per_group);
    if (groups > INT32_MAX)
      throw failure{errc::unsupported, "the product needs over 2^31 work groups"};
    std::vector arguments{reads(part.a), reads(part.b),          writes(part.c),        part.alpha,
                          part.beta,     plan.value(part.sizes), plan.value(job.starts)};
    for (const auto* const further : {&job.finish_arguments, &more})
      arguments.insert(arguments.end(), further->begin(), further->end());
    kernel.launch(plan, groups, std::move(arguments), tiles.wave);
  };
  constexpr std::size_t most_splits = 256;
  auto sizes = job.sizes;
  const auto splits =
      std::min({tiles.enough / tiles.blocks, sizes.k / tiles.least_depth, most_splits});
  if (splits < 2) {
    auto part = job;
    if (tiles.most_depth > 0)
      part.sizes.split_depth = std::min(sizes.k, tiles.most_depth);
    for (run(part); (part.sizes.first_depth += part.sizes.split_depth) < sizes.k; run(part))
      part.beta = constant(plan, true);
    return;
  }
  // Packed factors can be cut at each 32nd step.
  sizes.split_depth = round_up(divide_up(sizes.k, splits), 32);
  sizes.splits = divide_up(sizes.k, sizes.split_depth);
  const auto count = sizes.batch * sizes.m * sizes.n;
  const auto sums = plan.scratch({sizes.splits * count * type_.size});
  product parts{sizes, job.a, job.b, sums, constant(plan, true), constant(plan, false)};
  parts.sizes.c_row_step = sizes.n;
  parts.sizes.c_batch_step = sizes.m * sizes.n;
  run(parts);
  const auto per_group = add_splits_.group_size() == 1 ? 256 : add_splits_.group_size();
  std::vector arguments{reads(sums), writes(job.c), job.alpha, job.beta, plan.value(sizes)};
  arguments.insert(arguments.end(), job.finish_arguments.begin(), job.finish_arguments.end());
  add_splits_.launch(plan, divide_up(count, per_group), std::move(arguments));
}

} // namespace compute::detail
