#include "algorithms/matmul/multiplier_gpu.hpp"

#include "values/narrow.hpp"

#include <bit>

namespace compute::detail {

bool gpu_multiplier::has_aligned(const program_builder& builder) const {
  constexpr auto plain = element_type_of<float>;
  return builder.kernels == strategy::ptx && types.a == plain && types.b == plain &&
         !narrow_type_of(types.precision);
}

void gpu_multiplier::build_all(program_builder& builder) {
  add_vector_kernel(builder,
#include "algorithms/matmul/matmul_dots.cl.inc"
  );
  for (const auto& [side, span] : {std::pair{8U, 2U}, {16U, 4U}}) {
    builder.define("SIDE", side);
    builder.define("SPAN", span);
    builder.add(
#include "algorithms/matmul/matmul_direct.cl.inc"
    );
  }
  for (const bool aligned_b : {true, false}) {
    if (!has_aligned(builder))
      break;
    builder.define("ALIGNED_B", aligned_b ? 1U : 0U);
    builder.define("TILE_ROWS", aligned_b ? 64U : 128U);
    builder.define("TILE_STAGES", aligned_b ? 4U : 3U);
    builder.add(
#include "algorithms/matmul/matmul_aligned.cl.inc"
    );
  }
  build(builder);
  small_ = {program(), "multiply_direct_8"};
  medium_ = {program(), "multiply_direct_16"};
  if (has_aligned(builder)) {
    has_aligned_ = true;
    aligned_ = {program(), "multiply_aligned_64"};
    tall_ = {program(), "multiply_aligned_128"};
  }
}

bool gpu_multiplier::has_room(const job_plan& plan, std::size_t a_bytes, std::size_t b_bytes) {
  const auto& info = plan.owner->info();
  return std::max(a_bytes, b_bytes) <= info.max_allocation &&
         a_bytes + b_bytes <= info.global_memory / 4;
}

void gpu_multiplier::add_steps(job_plan& plan, const product& job) const {
  const auto& sizes = job.sizes;
  const auto tiles = [&](std::size_t side) {
    return sizes.batch * divide_up(sizes.m, side) * divide_up(sizes.n, side);
  };
  const auto tall_tiles = sizes.batch * divide_up(sizes.m, 128) * divide_up(sizes.n, 64);
  if (sizes.n == 1 || sizes.m * sizes.n <= 32)
    add_dots(plan, job);
  else if (add_large(plan, job))
    return;
  else if (2 * tiles(16) <= 16 * tiles(64))
    launch(plan, small_, job, {tiles(16), 16 * compute_units_, 64});
  else if (is_aligned(job))
    launch(plan, aligned_, job, {tiles(64), 2 * compute_units_, 64});
  else if (has_aligned_a(sizes) && sizes.m > 64 && tall_tiles >= 2 * compute_units_)
    launch(plan, tall_, job, {tall_tiles, 0, 64});
  else
    launch(plan, medium_, job, {tiles(64), 4 * compute_units_, 64});
}

bool gpu_multiplier::has_aligned_a(const product_sizes& sizes) const {
  return has_aligned_ && sizes.a.depth == 1 && (sizes.a.outer | sizes.a.batch | sizes.k) % 4 == 0 &&
         sizes.k <= INT32_MAX / 2;
}

bool gpu_multiplier::is_aligned(const product& job) const {
  const auto& b = job.sizes.b;
  return has_aligned_a(job.sizes) && b.outer == 1 &&
         (b.depth | b.batch | job.sizes.n | job.starts[1]) % 4 == 0;
}

void gpu_multiplier::add_dots(job_plan& plan, const product& job) const {
  const auto& sizes = job.sizes;
  // Neighbouring items take neighbouring rows if those are neighbours in memory.
  const bool by_rows = sizes.a.outer == 1 && sizes.m >= 32;
  // For a small matrix, wider teams are quicker than a second launch that adds the parts.
  const std::size_t widest = !by_rows ? 256 : sizes.batch * sizes.m * sizes.k <= 1U << 20 ? 32 : 1;
  const auto team =
      std::bit_floor(std::clamp<std::size_t>(sizes.k / (by_rows ? 8 : 16), 1, widest));
  launch(plan, vector_kernel(job), job,
         {sizes.batch * sizes.m * sizes.n, 2048 * compute_units_ / team, 32 * team, 256 / team},
         {plan.value(static_cast<std::uint32_t>(std::countr_zero(team))),
          plan.value(by_rows ? 1U : 0U)});
}

} // namespace compute::detail
