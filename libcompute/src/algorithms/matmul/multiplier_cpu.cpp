#include "algorithms/matmul/multiplier.hpp"
#include "values/checked.hpp"

namespace compute::detail {

namespace {

class cpu_multiplier final : public multiplier {
public:
  cpu_multiplier(program_builder& builder, const product_types& given)
      : multiplier{builder, given} {
    const auto key = builder.key(type_.size);
    const auto values = builder.tune(matmul_family(key));
    strip_ = values.at("rows");
    panel_ = values.at("vectors") * vector_lanes(key);
    widest_ = values.at("panels") * panel_;
    depth_ = values.at("depth");
    builder.define("LANES", vector_lanes(key));
    builder.define("VECTOR_ROWS", vector_rows);
    builder.add(
#include "algorithms/matmul/matmul_cpu.cl.inc"
    );
    add_vector_kernel(builder,
#include "algorithms/matmul/matmul_cpu_vector.cl.inc"
    );
    build(builder);
    blocks_ = {program(), "multiply_blocks"};
  }

private:
  static constexpr std::size_t vector_rows = 2048;
  /// Less work than this many products is not worth a core of its own.
  static constexpr std::size_t least_work = std::size_t{1} << 18;

  /// A block of more products keeps its core from other work for too long.
  static constexpr std::size_t most_work = std::size_t{1} << 28;

  void add_steps(job_plan& plan, const product& job) const override {
    const auto& sizes = job.sizes;
    const auto least_depth = std::max<std::size_t>(least_work / (sizes.m * sizes.n), 256);
    if (sizes.n == 1) {
      const auto height = sizes.a.depth == 1 && sizes.k >= 256 ? 16 : vector_rows;
      launch(plan, vector_kernel(job), job,
             {sizes.batch * divide_up(sizes.m, height), 2 * compute_units_, least_depth},
             {plan.value(static_cast<std::uint32_t>(height))});
      return;
    }
    const auto [height, width] = choose_block(sizes);
    launch(plan, blocks_, job,
           {sizes.batch * divide_up(sizes.m, height) * divide_up(sizes.n, width), compute_units_,
            least_depth, 1, 0,
            std::max<std::size_t>(most_work / (height * width * depth_), 1) * depth_, true},
           {plan.value(static_cast<std::uint32_t>(height)),
            plan.value(static_cast<std::uint32_t>(width))});
  }

  /// Returns blocks of about equal size. Each packs its part of B anew, so they are as tall as
  /// leaves every core the same number.
  std::pair<std::size_t, std::size_t> choose_block(const product_sizes& sizes) const {
    const auto width = round_up(divide_up(sizes.n, divide_up(sizes.n, widest_)), panel_);
    const auto columns = sizes.batch * divide_up(sizes.n, width);
    // Packing a row of B takes about as long as multiplying it by this many rows of A.
    constexpr std::size_t packing_rows = 24;
    constexpr std::size_t tallest = 2048;
    const bool splits_well = sizes.k >= 16 * sizes.m && sizes.k >= 256 * compute_units_;
    std::size_t best_height = 0;
    auto best_time = SIZE_MAX;
    const auto fewest = divide_up(sizes.m, tallest);
    for (auto down = fewest; down <= fewest + (splits_well ? 0 : compute_units_); ++down) {
      const auto height = round_up(divide_up(sizes.m, down), strip_);
      const auto time =
          divide_up(columns * divide_up(sizes.m, height), compute_units_) * (height + packing_rows);
      if (time < best_time) {
        best_time = time;
        best_height = height;
      }
    }
    return {best_height, width};
  }

  std::size_t strip_;
  std::size_t panel_;
  std::size_t widest_;
  std::size_t depth_;
  own_kernel blocks_;
};

} // namespace

std::unique_ptr<const multiplier> make_cpu_multiplier(program_builder builder,
                                                      const product_types& types) {
  return std::make_unique<cpu_multiplier>(builder, types);
}

} // namespace compute::detail
