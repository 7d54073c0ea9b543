#include "compute/algorithms/sort.hpp"

#include "algorithms/program_builder.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

/// See sort.cl.
class sort_planner final : public algorithm_planner {
public:
  sort_planner(program_builder& builder, const char* name, const algorithm_description& description,
               sort_order order, const sort_payload& payload)
      : algorithm_planner{builder, name, description}, payload_{payload},
        flip_{order == sort_order::descending ? UINT64_MAX : 0}, for_gpu_{builder.kernels !=
                                                                          strategy::cpu} {
    const auto& key = description.input_type;
    const auto values = builder.tune(sort_family(builder.key(std::max(key.size, payload.size))));
    tile_ = for_gpu_ ? radix * values.at("items") : 32768;
    most_chunks_ = values.at("waves") * std::max<std::size_t>(owner->info().compute_units, 1);
    builder.define("KEY", to_string(unsigned_type(key.size)));
    if (key.kind == element_kind::floating_point)
      builder.define("INFINITY_BITS", key.size == 4 ? "0x7f800000u" : "0x7ff0000000000000ul");
    else
      builder.define("SIGNED", key.kind == element_kind::signed_integer ? 1U : 0U);
    if (payload.size > 0)
      builder.define("PAYLOAD", to_string(unsigned_type(payload.size)));
    builder.add(
#include "algorithms/sort/sort.cl.inc"
    );
    if (for_gpu_) {
      builder.define("GROUP", radix);
      builder.define("ACC", "uint");
      builder.define("compute_identity()", "0");
      builder.define("compute_combine(a, b)", "((a) + (b))");
    }
    builder.add(for_gpu_ ?
#include "algorithms/group_scan.cl.inc"
#include "algorithms/sort/sort_gpu.cl.inc"
                         :
#include "algorithms/sort/sort_cpu.cl.inc"
    );
    const auto program = builder.build();
    count_ = {program, "count_digits"};
    scatter_ = {program, "scatter"};
    if (for_gpu_)
      sum_ = {program, "sum_counts"};
  }

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    const auto length = length_of(request.inputs[0]);
    if (length > UINT32_MAX)
      throw failure{errc::unsupported,
                    fmt::format("it takes at most {} keys, and got {}", UINT32_MAX, length)};
    if (payload_.size > 0)
      check_values(request.inputs[1], length);
    std::vector<array> arrays;
    const auto add = [&](operand& input, form where, form result_form, std::size_t size) {
      auto& next = arrays.emplace_back(array{.where = result_form});
      next.from = place_input(plan, std::move(input), where, usage::read);
      next.sorted = place_array(plan, result_form, length, size, next.result);
      next.spare = plan.scratch({next.sorted.bytes});
    };
    add(request.inputs[0], types_.input, types_.result, types_.input_type.size);
    if (payload_.size > 0)
      add(request.inputs[1], payload_.where, payload_.where, payload_.size);
    if (length > 0)
      add_passes(plan, arrays, length);
    std::vector<output> outputs;
    outputs.reserve(arrays.size());
    for (auto& next : arrays)
      outputs.push_back(deliver(plan, next.where, next.sorted, std::move(next.result)));
    return outputs;
  }

private:
  static constexpr std::size_t radix = 256;

  /// The keys or the values. They move from the input to `spare`, and then back and forth.
  struct array {
    form where;
    region from{};
    region spare{};
    region sorted{};
    output result{};
  };

  void check_values(const operand& values, std::size_t keys) const {
    if (payload_.where.resident)
      owner_of(values.resident);
    if (values.bytes() / payload_.size != keys)
      throw failure{errc::invalid_argument, fmt::format("there are {} keys and {} values", keys,
                                                        values.bytes() / payload_.size)};
  }

  void add_passes(job_plan& plan, std::vector<array>& arrays, std::size_t length) const {
    const auto chunk = round_up(divide_up(length, most_chunks_), tile_);
    const auto chunks = divide_up(length, chunk);
    const auto counts = plan.scratch({radix * (chunks + 1) * sizeof(std::uint32_t)});
    for (std::uint32_t shift = 0; shift < 8 * types_.input_type.size; shift += 8) {
      std::vector arguments{reads(arrays[0].from), writes(counts),    plan.value(length),
                            plan.value(chunk),     plan.value(flip_), plan.value(shift)};
      if (!for_gpu_ || length > tile_)
        count_.launch(plan, chunks, arguments);
      if (for_gpu_ && length > tile_)
        sum_.launch(plan, radix, {writes(counts), plan.value(static_cast<std::uint32_t>(chunks))});
      for (auto& next : arrays) {
        if (&next != arrays.data())
          arguments.push_back(reads(next.from));
        next.from = shift % 16 == 0 ? next.spare : next.sorted;
        arguments.push_back(writes(next.from));
      }
      scatter_.launch(plan, chunks, std::move(arguments));
    }
  }

  sort_payload payload_;
  std::uint64_t flip_;
  bool for_gpu_;
  /// A chunk is a multiple of this many keys.
  std::size_t tile_;
  std::size_t most_chunks_;
  own_kernel count_;
  own_kernel sum_;
  own_kernel scatter_;
};

} // namespace

task sort_task(sort_order order, const sort_payload& values,
               const algorithm_description& description, std::shared_ptr<message_adapter> typed) {
  return device_task<sort_planner>("sort", description, std::move(typed), order, values);
}

} // namespace compute::detail
