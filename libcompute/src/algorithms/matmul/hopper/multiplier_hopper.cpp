#include "algorithms/matmul/hopper/cores.hpp"
#include "algorithms/matmul/hopper/known_product.hpp"
#include "algorithms/matmul/hopper/waves.hpp"
#include "algorithms/matmul/multiplier_gpu.hpp"
#include "programs/hopper_binary.hpp"
#include "values/checked.hpp"
#include "values/narrow.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

constexpr std::size_t tile_width = 128;

/// The microseconds that a tile takes besides its multiplications, and a second launch.
constexpr double tile_pause = 1.5;
constexpr double launch_pause = 4;

/// The microseconds for which a product waits for the host to launch it after a brief copy.
constexpr double host_pause = 16;

std::string condition_for(direction wanted, char factor) {
  return wanted == direction::either    ? fmt::format("p.{}.depth_step == 1", factor)
         : wanted == direction::along_k ? "true"
                                        : "false";
}

/// Defines the lists of a `wgmma`'s operands.
void define_operands(program_builder& builder, std::size_t sums) {
  std::string names;
  std::string operands;
  for (std::size_t i = 0; i < sums; ++i) {
    names += fmt::format("{}%{}", i == 0 ? "" : ", ", i);
    operands += fmt::format("{}\"+f\"(d[{}])", i == 0 ? "" : ", ", i);
  }
  builder.define("SUM_NAMES", '"' + names + '"');
  builder.define("SUM_OPERANDS(d)", operands);
  for (std::size_t i = 0; i < 5; ++i)
    builder.define(fmt::format("IN_{}", i), fmt::format("\"%{}\"", sums + i));
}

/// Large products on Hopper GPUs. See hopper.cl.
class hopper_multiplier final : public gpu_multiplier {
public:
  hopper_multiplier(program_builder& builder, const product_types& given, const hopper_core& core)
      : gpu_multiplier{builder, given}, core_{core} {
    const auto values = builder.tune(core.tuning(builder.key(type_.size)));
    shapes_.push_back({values.at("height"), core.tall_rate});
    if (core.low < values.at("height"))
      shapes_.push_back({core.low, core.low_rate});
    add_shared_code(builder);
    for (const auto& next : shapes_) {
      builder.define("HEIGHT", next.height);
      if (&next != shapes_.data())
        builder.define("STAGES", std::min<std::size_t>(core.most_stages(next.height), 6));
      define_operands(builder, next.height / 2);
      builder.add(core.text);
      builder.add(
#include "algorithms/matmul/hopper/tiles.cl.inc"
      );
    }
    build_all(builder);
    arrange_ = {program(), "arrange"};
    for (auto& next : shapes_)
      next.kernel = {program(), fmt::format("multiply_tiles_{}", next.height)};
  }

  /// Throws unless each kernel gives a known product.
  void prove(const std::shared_ptr<engine>& device) const {
    if (*program()->is_proven)
      return;
    for (const auto& next : shapes_) {
      check_known_product(device, *this, [&](job_plan& plan, product job) {
        const auto& all = next.kernel.info().parameters;
        for (const auto& own : std::span{all}.subspan(7, all.size() - 11))
          job.finish_arguments.push_back(own.kind == parameter_kind::value
                                             ? plan.value(std::array<std::int64_t, 4>{})
                                             : reads(job.a));
        add_tiles(plan, arranged(plan, job, copies_for(job.sizes)), next, false);
      });
    }
    *program()->is_proven = true;
  }

private:
  struct tile_shape {
    std::size_t height;
    double rate;
    own_kernel kernel{};

    std::size_t count(const product_sizes& sizes) const {
      return sizes.batch * divide_up(sizes.m, height) * divide_up(sizes.n, tile_width);
    }

    double microseconds(std::size_t depth) const {
      return tile_pause + static_cast<double>(height * tile_width * depth) / rate;
    }
  };

  /// How `arrange` lays a factor out. It has no bytes if the core takes the factor as it is.
  struct copy {
    std::size_t lines = 0;
    std::size_t length = 0;
    std::size_t pitch = 0;
    bool is_along_k = true;
    std::size_t bytes = 0;
  };

  void add_shared_code(program_builder& builder) const {
    const auto& tile = core_.tile_type;
    const bool is_fp32 = core_.a == direction::outer;
    builder.define(hopper_macro, 1);
    builder.define("TILE_TYPE", stored_name(tile));
    builder.define("TO_TILE_TYPE", is_narrow(tile) ? narrow_function("to", tile) : "");
    builder.define("PTX_TYPE", tile == element_type_of<half> ? "\"f16\"" : "\"bf16\"");
    builder.define("MAP_TYPE", core_.map_type);
    builder.define("USES_WGMMA", core_.uses_wgmma ? 1U : 0U);
    builder.define("A_PARTS", core_.a_parts);
    builder.define("A_ALONG_K", condition_for(core_.a, 'a'));
    builder.define("B_ALONG_K", condition_for(core_.b, 'b'));
    builder.define("SWIZZLE", is_fp32 ? 0U : 3U);
    builder.define("ROW_GAP", is_fp32 ? 4U : 2U);
    builder.add(
#include "algorithms/matmul/hopper/arrange.cl.inc"
#include "algorithms/matmul/hopper/hopper.cl.inc"
    );
  }

  copy copy_for(const product_sizes& sizes, bool is_b) const {
    const auto& steps = is_b ? sizes.b : sizes.a;
    const auto outer = is_b ? sizes.n : sizes.m;
    const auto wanted = is_b ? core_.b : core_.a;
    const auto parts = is_b ? 1 : core_.a_parts;
    const auto size = core_.tile_type.size;
    const bool lies_along_k = steps.depth == 1;
    const bool is_along_k = wanted == direction::either ? lies_along_k || steps.outer != 1
                                                        : wanted == direction::along_k;
    const auto [lines, length] = is_along_k ? std::pair{outer, sizes.k} : std::pair{sizes.k, outer};
    const auto pitch = is_along_k ? steps.outer : steps.depth;
    if ((is_b ? types.b : types.a) == core_.tile_type && parts == 1 && is_along_k == lies_along_k &&
        (lies_along_k || steps.outer == 1) && pitch >= length &&
        (pitch | steps.batch) * size % 16 == 0)
      return {};
    const auto padded = round_up(length, 128 / size);
    return {lines, length, padded, is_along_k,
            checked_multiply(parts * (steps.batch == 0 ? 1 : sizes.batch), lines * padded * size)};
  }

  std::array<copy, 2> copies_for(const product_sizes& sizes) const {
    return {copy_for(sizes, false), copy_for(sizes, true)};
  }

  /// Adds the launches that make the copies, and returns the product of those.
  product arranged(job_plan& plan, const product& job, const std::array<copy, 2>& copies) const {
    auto result = job;
    for (const std::uint32_t is_b : {0U, 1U}) {
      const auto& [lines, length, pitch, is_along_k, bytes] = copies.at(is_b);
      if (bytes == 0)
        continue;
      auto& steps = is_b != 0 ? result.sizes.b : result.sizes.a;
      const auto to = (is_b != 0 ? result.b : result.a) = plan.scratch({bytes});
      arrange_.launch(plan,
                      (steps.batch == 0 ? 1 : job.sizes.batch) * divide_up(lines, 64) *
                          divide_up(length, 64),
                      {reads(job.a), reads(job.b), writes(to), plan.value(is_b),
                       plan.value(std::exchange(result.starts.at(is_b), 0)),
                       plan.value(is_along_k ? steps.outer : steps.depth),
                       plan.value(is_along_k ? steps.depth : steps.outer), plan.value(steps.batch),
                       plan.value(lines), plan.value(length), plan.value(pitch)});
      steps = {is_along_k ? pitch : 1, is_along_k ? 1 : pitch,
               steps.batch == 0 ? 0 : lines * pitch};
    }
    return result;
  }

  /// A part of the depth must take longer than the launch that adds the parts.
  tiling tiling_of(const product_sizes& sizes, const tile_shape& shape) const {
    const auto depth = launch_pause * shape.rate / static_cast<double>(shape.height * tile_width);
    return {shape.count(sizes), compute_units_,
            std::max<std::size_t>(static_cast<std::size_t>(depth), 128)};
  }

  double microseconds(const product_sizes& sizes, const tile_shape& shape) const {
    const auto tiles = tiling_of(sizes, shape);
    const auto splits = std::max<std::size_t>(tiles.splits(sizes.k), 1);
    // Sums of parts are written and read at about 2 MB in a microsecond.
    const auto adding =
        launch_pause +
        static_cast<double>(splits * sizes.batch * sizes.m * sizes.n * type_.size) / 1e6;
    return static_cast<double>(divide_up(tiles.blocks * splits, compute_units_)) *
               shape.microseconds(sizes.k / splits) +
           (splits > 1 ? adding : 0);
  }

  /// Returns what the other kernels would take, roughly.
  double microseconds_without(const product_sizes& sizes) const {
    const double rate = (types.a == element_type_of<float> && sizes.m > 64 ? 1.5e7 : 1e7) * 4 /
                        static_cast<double>(type_.size);
    const auto side = [](std::size_t length) {
      return static_cast<double>(round_up(length, length <= 32 ? 16 : 64));
    };
    return side(sizes.m) * side(sizes.n) * static_cast<double>(sizes.k * sizes.batch) / rate;
  }

  bool add_large(job_plan& plan, const product& job) const override {
    const auto& sizes = job.sizes;
    // The copy engine counts in 32 bits.
    if (sizes.k == 0 ||
        std::max({sizes.m, sizes.n, sizes.k, shapes_.back().count(sizes)}) > 1U << 30)
      return false;
    const auto copies = copies_for(sizes);
    const auto& best = *std::ranges::min_element(
        shapes_, {}, [&](const tile_shape& shape) { return microseconds(sizes, shape); });
    auto time = launch_pause + microseconds(sizes, best);
    for (const auto& next : copies)
      time += next.bytes > 0
                  ? std::max(host_pause, launch_pause + static_cast<double>(next.bytes) / 1.3e6)
                  : 0;
    if (time >= microseconds_without(sizes) || !has_room(plan, copies[0].bytes, copies[1].bytes))
      return false;
    add_tiles(plan, arranged(plan, job, copies), best, true);
    return true;
  }

  void add_tiles(job_plan& plan, const product& job, const tile_shape& shape,
                 bool may_split) const {
    auto tiles = tiling_of(job.sizes, shape);
    tiles.enough = may_split ? tiles.enough : 0;
    split(plan, job, tiles, [&](const product& part) {
      const auto [wave, rounds, groups] =
          waves_for(tiles.blocks * part.sizes.splits, shape.microseconds(part.sizes.split_depth),
                    compute_units_);
      auto arguments = arguments_of(plan, part);
      arguments.insert(arguments.end(), {writes(plan.scratch({384 * groups + 128})),
                                         plan.value(static_cast<std::uint32_t>(wave)),
                                         plan.value(static_cast<std::uint32_t>(rounds))});
      shape.kernel.launch(plan, groups, std::move(arguments), wave);
    });
  }

  const hopper_core& core_;
  /// The tallest first.
  std::vector<tile_shape> shapes_;
  own_kernel arrange_;
};

/// Tells whether a failure says nothing about the kernels.
bool is_passing(errc code) {
  return code == errc::out_of_memory || code == errc::overloaded || code == errc::shut_down;
}

} // namespace

std::unique_ptr<const multiplier> make_hopper_multiplier(program_builder builder,
                                                         const product_types& types) {
  const auto* const core = hopper_core_for(types.sum(), types.precision);
  const auto& forced = builder.forced();
  if (core == nullptr || !builder.key(0).uses_hopper ||
      (!forced.empty() && !forced.contains("band")))
    return nullptr;
  try {
    auto made = std::make_unique<hopper_multiplier>(builder, types, *core);
    made->prove(builder.owner);
    return made;
  } catch (const failure& error) {
    if (!forced.empty())
      throw;
    if (!is_passing(error.code()))
      builder.give_up_hopper(error.what());
    return nullptr;
  }
}

} // namespace compute::detail
