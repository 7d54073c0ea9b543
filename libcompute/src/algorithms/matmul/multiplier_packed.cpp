#include "algorithms/matmul/multiplier_gpu.hpp"
#include "values/checked.hpp"

namespace compute::detail {

namespace {

/// Large products on any GPU. See matmul_packed.cl.
class packed_multiplier final : public gpu_multiplier {
public:
  packed_multiplier(program_builder& builder, const product_types& given)
      : gpu_multiplier{builder, given} {
    // Each 16-bit float is exact in tf32.
    const std::size_t products =
        builder.kernels != strategy::ptx || types.precision == matmul_precision::full ? 0
        : types.precision == matmul_precision::tf32x3                                 ? 3
                                                                                      : 1;
    const auto key = builder.key(type_.size);
    const auto values =
        builder.tune(products == 0 ? matmul_family(key) : tensor_family(key, products));
    const std::size_t unit = products == 0 ? 1 : 16;
    height_ = unit * values.at("down") * values.at("rows");
    width_ = unit * values.at("across") * values.at("columns");
    builder.define("PRODUCTS", products);
    // Four groups of 128 items of matmul_aligned.cl then fit a compute unit.
    if (has_aligned(builder) && products == 0 && values.at("rows") * values.at("columns") <= 64)
      builder.options.raw += " -cl-nv-maxrregcount=128";
    builder.add(
#include "algorithms/matmul/matmul_packed.cl.inc"
    );
    build_all(builder);
    pack_ = {program(), "pack"};
    packed_ = {program(), "multiply_packed"};
  }

private:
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

  bool add_large(job_plan& plan, const product& job) const override {
    const auto& sizes = job.sizes;
    const auto depth = round_up(sizes.k, 32);
    const auto each_a = round_up(sizes.m, height_) * depth;
    const auto each_b = round_up(sizes.n, width_) * depth;
    const auto count_a = each_a * (sizes.a.batch == 0 ? 1 : sizes.batch);
    const auto count_b = each_b * (sizes.b.batch == 0 ? 1 : sizes.batch);
    if (!packing_pays(sizes) || !has_room(plan, count_a * type_.size, count_b * type_.size))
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
  own_kernel pack_;
  own_kernel packed_;
};

} // namespace

std::unique_ptr<const multiplier> make_packed_multiplier(program_builder builder,
                                                         const product_types& types) {
  return std::make_unique<packed_multiplier>(builder, types);
}

} // namespace compute::detail
