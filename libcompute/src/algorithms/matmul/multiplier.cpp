#include "algorithms/matmul/multiplier.hpp"

#include "values/checked.hpp"
#include "values/narrow.hpp"

#include <fmt/core.h>

#include <bit>

namespace compute::detail {

static_assert(sizeof(product_sizes) == 16 * sizeof(std::uint64_t));

namespace {

/// Returns WIDEN_A or WIDEN_B for a factor.
std::string widening(const element_type& stored, matmul_precision precision) {
  auto text = is_narrow(stored) ? fmt::format("JOIN(type, _from_{})(x)", to_string(stored)) : "(x)";
  if (const auto rounded = narrow_type_of(precision); rounded && rounded != stored)
    return fmt::format("JOIN(type, _from_{0})(JOIN(type, _to_{0})({1}))", to_string(*rounded),
                       text);
  return text;
}

} // namespace

std::string narrow_function(std::string_view direction, const element_type& type,
                            std::size_t lanes) {
  return fmt::format("{}_{}_{}", to_string(element_type_of<float>.vector(lanes)), direction,
                     to_string(type));
}

std::unique_ptr<const multiplier> multiplier::make(const program_builder& builder,
                                                   const product_types& types) {
  if (builder.kernels == strategy::cpu)
    return make_cpu_multiplier(builder, types);
  auto made = make_hopper_multiplier(builder, types);
  return made ? std::move(made) : make_packed_multiplier(builder, types);
}

multiplier::multiplier(program_builder& builder, const product_types& given)
    : types{given}, type_{given.sum().kind == element_kind::floating_point
                              ? given.sum()
                              : unsigned_type(given.sum().size)},
      compute_units_{std::max<std::size_t>(builder.owner->info().compute_units, 1)} {
  builder.define("T", to_string(type_));
  define_factors(builder, types.a, types.b);
  builder.define("NARROW_RESULT", is_narrow(types.result) ? 1U : 0U);
  if (is_narrow(types.result)) {
    builder.define("FROM_RESULT", narrow_function("from", types.result));
    builder.define("TO_RESULT", narrow_function("to", types.result));
  }
  if (is_narrow(types.a) || is_narrow(types.b) || narrow_type_of(types.precision))
    builder.add(
#include "algorithms/narrow.cl.inc"
    );
  if (builder.kernels != strategy::cpu)
    builder.define("LANES", 16 / type_.size);
  builder.add(
#include "algorithms/matmul/matmul.cl.inc"
  );
}

void multiplier::define_factors(program_builder& builder, const element_type& a,
                                const element_type& b) const {
  builder.define("A_TYPE", stored_name(is_narrow(a) ? a : type_));
  builder.define("B_TYPE", stored_name(is_narrow(b) ? b : type_));
  builder.define("WIDEN_A(type, x)", widening(a, types.precision));
  builder.define("WIDEN_B(type, x)", widening(b, types.precision));
}

void multiplier::add_vector_kernel(program_builder& builder, std::string_view text) const {
  builder.define("VECTOR_KERNEL", "multiply_vector");
  builder.add(text);
  if (types.a == types.b)
    return;
  define_factors(builder, types.b, types.a);
  builder.define("VECTOR_KERNEL", "multiply_row");
  builder.add(text);
  define_factors(builder, types.a, types.b);
}

void multiplier::build(const program_builder& builder) {
  program_ = builder.build();
  add_splits_ = {program_, "add_splits"};
  vector_kernels_[0] = {program_, "multiply_vector"};
  if (types.a != types.b)
    vector_kernels_[1] = {program_, "multiply_row"};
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
    job.is_turned = types.a != types.b;
    std::swap(sizes.m, sizes.n);
    std::swap(sizes.a, sizes.b);
    std::swap(job.a, job.b);
    std::swap(job.starts[0], job.starts[1]);
    sizes.c_row_step = 1;
  }
  sizes.split_depth = sizes.k;
  add_steps(plan, job);
}

std::vector<argument> multiplier::arguments_of(job_plan& plan, const product& job) {
  std::vector arguments{reads(job.a), reads(job.b),          writes(job.c),         job.alpha,
                        job.beta,     plan.value(job.sizes), plan.value(job.starts)};
  arguments.insert(arguments.end(), job.finish_arguments.begin(), job.finish_arguments.end());
  return arguments;
}

void multiplier::launch(job_plan& plan, const own_kernel& kernel, const product& job,
                        const tiling& tiles, const std::vector<argument>& more) const {
  split(plan, job, tiles, [&](const product& part) {
    const auto groups = divide_up(tiles.blocks * part.sizes.splits, tiles.blocks_per_group);
    if (groups > INT32_MAX)
      throw failure{errc::unsupported, "the product needs over 2^31 work groups"};
    auto arguments = arguments_of(plan, part);
    arguments.insert(arguments.end(), more.begin(), more.end());
    kernel.launch(plan, groups, std::move(arguments), tiles.wave);
  });
}

void multiplier::split(job_plan& plan, const product& job, const tiling& tiles,
                       const std::function<void(const product&)>& run) const {
  const auto run_in_steps = [&](product part) {
    auto& sizes = part.sizes;
    const auto finish = sizes.finish;
    if (tiles.most_depth > 0)
      sizes.split_depth = std::min(sizes.k, tiles.most_depth);
    do {
      sizes.finish = sizes.first_depth + sizes.split_depth < sizes.k ? 0 : finish;
      run(part);
      if ((sizes.first_depth += sizes.split_depth) < sizes.k)
        part.beta = constant(plan, true);
    } while (sizes.first_depth < sizes.k);
  };
  auto sizes = job.sizes;
  const auto splits = tiles.splits(sizes.k);
  if (splits < 2 && !(tiles.writes_sums && is_narrow(types.result))) {
    run_in_steps(job);
    return;
  }
  if (splits >= 2) {
    // Packed factors and stages can be cut at each 64th step.
    sizes.split_depth = round_up(divide_up(sizes.k, splits), 64);
    sizes.splits = divide_up(sizes.k, sizes.split_depth);
  }
  const auto count = checked_multiply(sizes.batch, sizes.m * sizes.n);
  auto parts = job;
  parts.sizes = sizes;
  parts.sizes.c_row_step = sizes.n;
  parts.sizes.c_batch_step = sizes.m * sizes.n;
  parts.sizes.finish = 0;
  parts.c = plan.scratch({checked_multiply(count, sizes.splits * type_.size)});
  parts.alpha = constant(plan, true);
  parts.beta = constant(plan, false);
  if (splits < 2)
    run_in_steps(parts);
  else
    run(parts);
  // On a GPU, a team of items adds up each element if there are many parts.
  const auto team = add_splits_.group_size() == 1
                        ? 1
                        : std::bit_floor(std::clamp<std::size_t>(sizes.splits / 8, 1, 32));
  std::vector arguments{reads(parts.c),    writes(job.c),
                        job.alpha,         job.beta,
                        plan.value(sizes), plan.value(static_cast<std::uint32_t>(team))};
  arguments.insert(arguments.end(), job.finish_arguments.begin(), job.finish_arguments.end());
  add_splits_.launch(plan, divide_up(count, 256 / team), std::move(arguments));
}

} // namespace compute::detail
