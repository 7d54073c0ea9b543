#include "compute/algorithms/scan.hpp"

#include "algorithms/operation_code.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

kernel_family scan_family(const family_key& key) {
  if (key.kernels == strategy::cpu)
    return make_family(key, "scan", {{"items", 8, {4, 8, 16}}, {"waves", 4, {1, 2, 4, 8, 16}}});
  const bool ptx = key.kernels == strategy::ptx;
  const auto items = ptx && key.element_size == 4
                         ? 45
                         : std::max<std::size_t>((ptx ? 128 : 64) / key.element_size, 2) - 1;
  auto family = make_family(key, "scan",
                            {{"group", key.element_size < 32 ? 256U : 128U, {64, 128, 256}},
                             {"items", items, {1, 3, 7, 11, 15, 23, 31, 39, 45}},
                             {"waves", 16, {4, 8, 16, 32}},
                             ptx ? knob{"passes", 1, {1, 2}} : knob{"passes", 2, {2}}});
  family.fits = [size = key.element_size, room = local_room(key)](const tuning& x) {
    // One pass has a group for each tile, whatever `waves` is.
    return x.at("group") * (x.at("items") + 2) * size <= room &&
           (x.at("passes") == 2 || x.at("waves") == 16);
  };
  return family;
}

/// The kernels of a scan or a filter. See scan.cl.
class scanner {
public:
  scanner(program_builder& builder, const operation_code& op, const element_type& input,
          bool filters)
      : total_size_{op.accumulator_size()} {
    op.add_to(builder);
    const auto values = builder.tune(scan_family(builder.key(std::max(total_size_, input.size))));
    const bool for_gpu = builder.kernels != strategy::cpu;
    one_pass_ = for_gpu && values.at("passes") == 1;
    tile_ = for_gpu ? values.at("group") * values.at("items") : 65536;
    most_chunks_ =
        values.at("waves") * std::max<std::size_t>(builder.owner->info().compute_units, 1);
    builder.define("INPUT", to_string(input));
    builder.define("FILTER", filters ? 1U : 0U);
    builder.add(
#include "algorithms/scan/scan.cl.inc"
    );
    builder.add(for_gpu ?
#include "algorithms/group_scan.cl.inc"
#include "algorithms/scan/scan_gpu.cl.inc"
                        :
#include "algorithms/scan/scan_cpu.cl.inc"
    );
    const auto program = builder.build();
    scan_ = {program, "compute_scan"};
    if (!one_pass_)
      totals_ = {program, "compute_totals"};
  }

  /// `last` is the kernel's LAST_PARAMETER.
  void add_steps(job_plan& plan, region from, region to, std::size_t length, argument last) const {
    if (length == 0)
      return;
    const auto chunk = one_pass_ ? tile_ : round_up(divide_up(length, most_chunks_), tile_);
    const auto chunks = divide_up(length, chunk);
    // One pass keeps a counter, and has a flag beside each word of all levels' totals.
    const auto totals = plan.scratch(
        {one_pass_ ? 16 + 2 * total_size_ * (chunks + chunks / 31) : chunks * total_size_});
    if (!one_pass_)
      totals_.launch(plan, chunks - 1, {reads(from), writes(totals), plan.value(chunk)});
    else if (chunks > 1)
      plan.zero(totals);
    scan_.launch(
        plan, chunks,
        {reads(from), writes(to), writes(totals), plan.value(length), plan.value(chunk), last});
  }

private:
  std::size_t total_size_;
  bool one_pass_;
  /// A chunk is a multiple of this many elements.
  std::size_t tile_;
  std::size_t most_chunks_;
  own_kernel totals_;
  own_kernel scan_;
};

operation_code scan_operation(const operation& op, const scan_options& options,
                              const array_type& input, const array_type& result) {
  if (op.built_in == reduce_op::argmin || op.built_in == reduce_op::argmax)
    throw failure{errc::unsupported, "it takes sum, min, max or an operator, and finds no indices"};
  if (options.exclusive && !op.built_in && op.identity.empty())
    throw failure{errc::invalid_argument, "an exclusive scan needs the operator's identity"};
  if (options.in_place &&
      (input.type != result.type || input.where.resident != result.where.resident))
    throw failure{errc::signature_mismatch, "in place, the result has the input's type"};
  return {op, input.type, result.type};
}

class scan_planner final : public algorithm_planner {
public:
  scan_planner(program_builder& builder, const algorithm_spec& what)
      : algorithm_planner{builder, what}, options_{what.get<bool>("exclusive"),
                                                   what.get<bool>("in_place")},
        kernels_{builder, scan_operation(operation_of(what), options_, input_, result_),
                 input_.type, false} {}

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    auto& input = request.inputs[0];
    const auto length = length_of(input);
    output result;
    if (options_.in_place && result_.where.resident)
      result.value.resident = input.resident;
    const auto from = place(plan, std::move(input), options_.in_place ? usage::write : usage::read);
    const auto to = options_.in_place
                        ? from
                        : place_array(plan, result_.where, length, result_.type.size, result);
    kernels_.add_steps(plan, from, to, length, plan.value(options_.exclusive ? 1U : 0U));
    if (!result_.where.resident)
      result.slot = fetch(plan, to, result_.where,
                          options_.in_place && input_.where.make == result_.where.make);
    return {std::move(result)};
  }

private:
  scan_options options_;
  scanner kernels_;
};

scanner make_filter(program_builder& builder, const std::string* condition,
                    const element_type& type) {
  if (condition == nullptr || condition->empty())
    throw failure{errc::invalid_argument, "the condition is empty"};
  builder.add_foreign(
      fmt::format("bool compute_keeps({} x) {{ return (\n{}\n); }}", to_string(type), *condition));
  constexpr auto count = element_type_of<std::uint64_t>;
  return {builder, {reduce_op::sum, count, count}, type, true};
}

class filter_planner final : public algorithm_planner {
public:
  filter_planner(program_builder& builder, const algorithm_spec& what)
      : algorithm_planner{builder, what}, kernels_{make_filter(builder,
                                                               what.find<std::string>("condition"),
                                                               input_.type)} {}

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    const auto length = length_of(request.inputs[0]);
    output result;
    const auto from = place(plan, std::move(request.inputs[0]));
    const auto to = place_array(plan, result_.where, length, result_.type.size, result);
    if (length > 0) {
      const auto kept = plan.scratch({sizeof(std::uint64_t)});
      kernels_.add_steps(plan, from, to, length, writes(kept));
      result.count_slot = fetch(plan, kept, {});
    }
    return {deliver(plan, result_.where, to, std::move(result))};
  }

  bool trims_outputs() const noexcept override { return true; }

private:
  scanner kernels_;
};

actor_forms scan_signature(const algorithm_spec& what) {
  require_arrays(what);
  return {{form_as(value_layout::array, what.types[0])},
          {form_as(value_layout::array, what.types[1])}};
}

actor_forms filter_signature(const algorithm_spec& what) {
  require_numbers(what);
  return scan_signature(what);
}

std::optional<std::size_t> scanned_in_place(const algorithm_spec& what) {
  return what.get<bool>("in_place") ? std::optional<std::size_t>{0} : std::nullopt;
}

bool is_running_sum(word_span input, word_span result) {
  std::uint64_t sum = 0;
  bool is_right = input.size() == result.size();
  for (std::size_t i = 0; is_right && i < input.size(); ++i)
    is_right = result[i] == result.wrap(sum += input[i]);
  return is_right;
}

} // namespace

descriptor describe_scan() {
  return {.name = "scan",
          .options = with_operation(
              {option_rule::choice("exclusive", true), option_rule::choice("in_place", true)}),
          .is_free_of_source = true,
          .signature = scan_signature,
          .make_planner = construct<scan_planner>,
          .changed_input = scanned_in_place,
          .tuning_cases =
              [](const family_key& key) {
                return std::vector<tuning_case>{{scan_family(key), is_running_sum}};
              },
          .shaped_like = like_own_input};
}

descriptor describe_filter() {
  return {.name = "filter",
          .options = {{"condition", option_rule::holds<std::string>}},
          .signature = filter_signature,
          .make_planner = construct<filter_planner>};
}

} // namespace compute::detail
