#include "algorithms/matmul/multiplier.hpp"
#include "values/checked.hpp"

#include <bit>

namespace compute::detail {

namespace {

class gpu_multiplier final : public multiplier {
public:
  gpu_multiplier(program_builder& builder, const element_type& type, std::size_t products)
      : multiplier{builder, type} {
    builder.define("LANES", 16 / type.size);
    for (const auto& [side, span] : {std::pair{8U, 2U}, {16U, 4U}}) {
      builder.define("SIDE", side);
      builder.define("SPAN", span);
      builder.add(
#include "algorithms/matmul/matmul_direct.cl.inc"
      );
    }
    const bool has_tall = builder.kernels == strategy::ptx && type == element_type_of<float>;
    if (has_tall)
      builder.add(
#include "algorithms/matmul/matmul_tall.cl.inc"
      );
    const auto key = builder.key(type.size);
    const auto values =
        builder.tune(products == 0 ? matmul_family(key) : tensor_family(key, products));
    const std::size_t unit = products == 0 ? 1 : 16;
    height_ = unit * values.at("down") * values.at("rows");
    width_ = unit * values.at("across") * values.at("columns");
    builder.define("PRODUCTS", products);
    // Four groups of the tall kernel then fit a compute unit.
    if (has_tall && products == 0 && values.at("rows") * values.at("columns") <= 64)
      builder.options.raw += " -cl-nv-maxrregcount=128";

    builder.add(
#include "algorithms/matmul/matmul_packed.cl.inc"
    );
    const auto program = builder.build();
    dots_ = {program, "multiply_dots"};
    small_ = {program, "multiply_direct_8"};
    medium_ = {program, "multiply_direct_16"};
    if (has_tall)
      tall_.emplace(program, "multiply_tall");
    pack_ = {program, "pack"};
    packed_ = {program, "multiply_packed"};
    add_splits_ = {program, "add_splits"};
  }

private:
  void add_steps(job_plan& plan, const product& job) const override {
    const auto& sizes = job.sizes;
    const auto tiles = [&](std::size_t side) {
      return sizes.batch * divide_up(sizes.m, side) * divide_up(sizes.n, side);
    };
    if (sizes.n == 1 || sizes.m * sizes.n <= 32)
      add_dots(plan, job);
    else if (2 * tiles(16) <= 16 * tiles(64))
      launch(plan, small_, job, {tiles(16), 16 * compute_units_, 64});
    else if ((!packing_pays(sizes) || !add_packed(plan, job)) && !add_tall(plan, job))
      launch(plan, medium_, job, {tiles(64), 2 * compute_units_, 64});
  }

  /// Returns false unless A's rows are aligned and fill the device with tiles.
  bool add_tall(job_plan& plan, const product& job) const {
    const auto& sizes = job.sizes;
    const auto tiles = sizes.batch * divide_up(sizes.m, 128) * divide_up(sizes.n, 64);
    if (!tall_ || sizes.a.depth != 1 || (sizes.a.outer | sizes.a.batch | sizes.k) % 4 != 0 ||
        sizes.k > INT32_MAX / 2 || sizes.m <= 64 || tiles < 2 * compute_units_)
      return false;
    launch(plan, *tall_, job, {tiles, 0, 64});
    return true;
  }

  void add_dots(job_plan& plan, const product& job) const {
    const auto& sizes = job.sizes;
    // Neighbouring items take neighbouring rows if those are neighbours in memory.
    const bool by_rows = sizes.a.outer == 1 && sizes.m >= 32;
    // For a small matrix, wider teams are quicker than a second launch that adds the parts.
    const std::size_t widest = !by_rows                                      ? 256
                               : sizes.batch * sizes.m * sizes.k <= 1U << 20 ? 32
                                                                             : 1;
    const auto team =
        std::bit_floor(std::clamp<std::size_t>(sizes.k / (by_rows ? 8 : 16), 1, widest));
    launch(plan, dots_, job,
           {sizes.batch * sizes.m * sizes.n, 2048 * compute_units_ / team, 32 * team, 256 / team},
           {plan.value(static_cast<std::uint32_t>(std::countr_zero(team))),
            plan.value(by_rows ? 1U : 0U)});
  }

  /// Tells whether each element is used often enough, and there is work for the whole device.
  bool packing_pays(const product_sizes& sizes) const {
    return std::min(sizes.m, sizes.n) >= 128 && sizes.k >= 32 &&
           sizes.batch * sizes.m * sizes.n >= (compute_units_ << 20) / sizes.k;
  }

  /// Returns one group less than the device holds at once. A group runs for milliseconds, and
  /// meanwhile other work finds room. An item has about twice as many registers as its sums take.
  std::size_t packed_wave() const {
    constexpr std::size_t registers_per_unit = 65536;
    const auto registers = 2 * height_ * width_ * type_.size / 4;
    const auto slots =
        compute_units_ * std::clamp<std::size_t>(registers_per_unit / registers, 1, 8);
    return std::max<std::size_t>(slots - 1, 1);
  }

  /// Returns false if the device has no room for the packed factors.
  bool add_packed(job_plan& plan, const product& job) const {
    const auto& sizes = job.sizes;
    const auto depth = round_up(sizes.k, 32);
    const auto each_a = round_up(sizes.m, height_) * depth;
    const auto each_b = round_up(sizes.n, width_) * depth;
    const auto count_a = each_a * (sizes.a.batch == 0 ? 1 : sizes.batch);
    const auto count_b = each_b * (sizes.b.batch == 0 ? 1 : sizes.batch);
    const auto& info = plan.owner->info();
    if (std::max(count_a, count_b) * type_.size > info.max_allocation ||
        (count_a + count_b) * type_.size > info.global_memory / 4)
      return false;
    auto packed = job;
    packed.a = plan.scratch({count_a * type_.size});
    packed.b = plan.scratch({count_b * type_.size});
    packed.starts = {};
    packed.sizes.a.batch = sizes.a.batch == 0 ? 0 : each_a;
    packed.sizes.b.batch = sizes.b.batch == 0 ? 0 : each_b;
    constexpr std::size_t per_group = std::size_t{64} * 32;
    pack_.launch(plan, (count_a + count_b) / per_group,
                 {reads(job.a), reads(job.b), writes(packed.a), writes(packed.b), plan.value(sizes),
                  plan.value(job.starts),
                  plan.value(static_cast<std::uint32_t>(count_a / per_group))});
    launch(plan, packed_, packed,
           {sizes.batch * divide_up(sizes.m, height_) * divide_up(sizes.n, width_),
            compute_units_ * 192 / packed_.group_size(), 128, 1, packed_wave()});
    return true;
  }

  std::size_t height_;
  std::size_t width_;
  own_kernel dots_;
  own_kernel small_;
  own_kernel medium_;
  std::optional<own_kernel> tall_;
  own_kernel pack_;
  own_kernel packed_;
};

} // namespace

std::unique_ptr<const multiplier>
make_gpu_multiplier(program_builder& builder, const element_type& type, std::size_t products) {
  return std::make_unique<gpu_multiplier>(builder, type, products);
}

} // namespace compute::detail
