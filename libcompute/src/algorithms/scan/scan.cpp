#include "compute/algorithms/scan.hpp"

#include "algorithms/operation_code.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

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
                              const algorithm_description& types) {
  if (op.built_in == reduce_op::argmin || op.built_in == reduce_op::argmax)
    throw failure{errc::unsupported, "it takes sum, min, max or an operator, and finds no indices"};
  if (options.exclusive && !op.built_in && op.identity.empty())
    throw failure{errc::invalid_argument, "an exclusive scan needs the operator's identity"};
  if (options.in_place &&
      (types.input_type != types.result_type || types.input.resident != types.result.resident))
    throw failure{errc::signature_mismatch, "in place, the result has the input's type"};
  return {op, types.input_type, types.result_type};
}

class scan_planner final : public algorithm_planner {
public:
  scan_planner(program_builder& builder, const char* name, const algorithm_description& description,
               const operation& op, const scan_options& options)
      : algorithm_planner{builder, name, description}, options_{options},
        kernels_{builder, scan_operation(op, options, description), description.input_type, false} {
  }

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    auto& input = request.inputs[0];
    const auto length = length_of(input);
    output result;
    if (options_.in_place && types_.result.resident)
      result.value.resident = input.resident;
    const auto from = place(plan, std::move(input), options_.in_place ? usage::write : usage::read);
    const auto to = options_.in_place
                        ? from
                        : place_array(plan, types_.result, length, types_.result_type.size, result);
    kernels_.add_steps(plan, from, to, length, plan.value(options_.exclusive ? 1U : 0U));
    if (!types_.result.resident)
      result.slot = fetch(plan, to, types_.result,
                          options_.in_place && types_.input.make == types_.result.make);
    return {std::move(result)};
  }

private:
  scan_options options_;
  scanner kernels_;
};

scanner make_filter(program_builder& builder, const std::string& condition,
                    const element_type& type) {
  if (condition.empty())
    throw failure{errc::invalid_argument, "the condition is empty"};
  builder.add_foreign(
      fmt::format("bool compute_keeps({} x) {{ return (\n{}\n); }}", to_string(type), condition));
  constexpr auto count = element_type_of<std::uint64_t>;
  return {builder, {reduce_op::sum, count, count}, type, true};
}

class filter_planner final : public algorithm_planner {
public:
  filter_planner(program_builder& builder, const char* name,
                 const algorithm_description& description, const std::string& condition)
      : algorithm_planner{builder, name, description}, kernels_{
                                                           make_filter(builder, condition,
                                                                       description.input_type)} {}

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    const auto length = length_of(request.inputs[0]);
    output result;
    const auto from = place(plan, std::move(request.inputs[0]));
    const auto to = place_array(plan, types_.result, length, types_.result_type.size, result);
    if (length > 0) {
      const auto kept = plan.scratch({sizeof(std::uint64_t)});
      kernels_.add_steps(plan, from, to, length, writes(kept));
      result.count_slot = fetch(plan, kept, {});
    }
    return {deliver(plan, types_.result, to, std::move(result))};
  }

  bool trims_outputs() const noexcept override { return true; }

private:
  scanner kernels_;
};

} // namespace

task scan_task(operation op, const scan_options& options, const algorithm_description& description,
               std::shared_ptr<message_adapter> typed) {
  return device_task<scan_planner>("scan", description, std::move(typed), std::move(op), options);
}

task filter_task(std::string condition, const algorithm_description& description,
                 std::shared_ptr<message_adapter> typed) {
  return device_task<filter_planner>("filter", description, std::move(typed), std::move(condition));
}

} // namespace compute::detail
