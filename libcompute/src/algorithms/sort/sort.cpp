#include "compute/algorithms/sort.hpp"

#include "algorithms/program_builder.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

kernel_family sort_family(const family_key& key) {
  if (key.kernels == strategy::cpu)
    return make_family(key, "sort", {{"waves", 2, {1, 2, 4, 8}}});
  auto family = make_family(key, "sort",
                            {{"items",
                              (key.kernels == strategy::ptx ? 96 : 64) / key.element_size,
                              {4, 8, 12, 16, 20, 24, 32}},
                             {"waves", 32, {4, 8, 16, 32, 64, 128}}});
  family.fits = [size = key.element_size, room = local_room(key)](const tuning& x) {
    return 256 * (std::max<std::size_t>(x.at("items") * size, 32) + 44) <= room;
  };
  return family;
}

/// See sort.cl.
class sort_planner final : public algorithm_planner {
public:
  sort_planner(program_builder& builder, const algorithm_spec& what)
      : algorithm_planner{builder, what}, payload_{what.types.size() > 2 ? what.types[2]
                                                                         : array_type{}},
        flip_{what.get<sort_order>("order") == sort_order::descending ? UINT64_MAX : 0},
        for_gpu_{builder.kernels != strategy::cpu} {
    const auto& key = input_.type;
    const auto values =
        builder.tune(sort_family(builder.key(std::max(key.size, payload_.type.size))));
    tile_ = for_gpu_ ? radix * values.at("items") : 32768;
    most_chunks_ = values.at("waves") * std::max<std::size_t>(owner->info().compute_units, 1);
    builder.define("KEY", to_string(unsigned_type(key.size)));
    if (key.kind == element_kind::floating_point)
      builder.define("INFINITY_BITS", key.size == 4 ? "0x7f800000u" : "0x7ff0000000000000ul");
    else
      builder.define("SIGNED", key.kind == element_kind::signed_integer ? 1U : 0U);
    if (payload_.type.size > 0)
      builder.define("PAYLOAD", to_string(unsigned_type(payload_.type.size)));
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
    if (payload_.type.size > 0)
      check_values(request.inputs[1], length);
    std::vector<array> arrays;
    const auto add = [&](operand& input, form where, form result_form, std::size_t size) {
      auto& next = arrays.emplace_back(array{.where = result_form});
      next.from = place_input(plan, std::move(input), where, usage::read);
      next.sorted = place_array(plan, result_form, length, size, next.result);
      next.spare = plan.scratch({next.sorted.bytes});
    };
    add(request.inputs[0], input_.where, result_.where, input_.type.size);
    if (payload_.type.size > 0)
      add(request.inputs[1], payload_.where, payload_.where, payload_.type.size);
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
    if (values.bytes() / payload_.type.size != keys)
      throw failure{errc::invalid_argument, fmt::format("there are {} keys and {} values", keys,
                                                        values.bytes() / payload_.type.size)};
  }

  void add_passes(job_plan& plan, std::vector<array>& arrays, std::size_t length) const {
    const auto chunk = round_up(divide_up(length, most_chunks_), tile_);
    const auto chunks = divide_up(length, chunk);
    const auto counts = plan.scratch({radix * (chunks + 1) * sizeof(std::uint32_t)});
    for (std::uint32_t shift = 0; shift < 8 * input_.type.size; shift += 8) {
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

  /// The values that go with the keys. Their size is zero if there are none.
  array_type payload_;
  std::uint64_t flip_;
  bool for_gpu_;
  /// A chunk is a multiple of this many keys.
  std::size_t tile_;
  std::size_t most_chunks_;
  own_kernel count_;
  own_kernel sum_;
  own_kernel scatter_;
};

actor_forms sort_signature(const algorithm_spec& what) {
  const auto& types = what.types;
  const bool has_values = types.size() > 2;
  require_numbers(what, has_values ? 3 : 2);
  actor_forms forms{{form_as(value_layout::array, types[0])},
                    {form_as(value_layout::array, types[1])}};
  if (has_values) {
    require_types(what, types[2].type.size == 4 || types[2].type.size == 8);
    forms.results.push_back(forms.inputs.emplace_back(form_as(value_layout::array, types[2])));
  }
  return forms;
}

/// Compares the keys by a sum of hashes, as sorting them on the host would take too long.
bool is_sorted_copy(word_span input, word_span result) {
  const auto hash = [](std::uint64_t x) {
    x *= 0x9e3779b97f4a7c15;
    return (x ^ x >> 32) * 0xbf58476d1ce4e5b9;
  };
  std::uint64_t difference = 0;
  bool is_right = input.size() == result.size();
  for (std::size_t i = 0; is_right && i < input.size(); ++i) {
    difference += hash(input[i]) - hash(result[i]);
    is_right = i == 0 || result[i - 1] <= result[i];
  }
  return is_right && difference == 0;
}

} // namespace

descriptor describe_sort() {
  return {.name = "sort",
          .options = {option_rule::choice("order", sort_order::descending)},
          .is_free_of_source = true,
          .signature = sort_signature,
          .make_planner = construct<sort_planner>,
          .tuning_cases =
              [](const family_key& key) {
                return std::vector<tuning_case>{{sort_family(key), is_sorted_copy}};
              },
          .shaped_like = like_own_input};
}

} // namespace compute::detail
