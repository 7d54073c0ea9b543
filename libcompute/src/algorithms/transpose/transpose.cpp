#include "algorithms/matrix_layout.hpp"
#include "algorithms/program_builder.hpp"

namespace compute::detail {

namespace {

class transpose_planner final : public algorithm_planner, public merger {
public:
  transpose_planner(program_builder& builder, const algorithm_spec& what)
      : algorithm_planner{builder, what} {
    builder.define("T", to_string(unsigned_type(input_.type.size)));
    builder.define("TILE", tile);
    builder.define("GROUP", builder.kernels == strategy::cpu ? 1U : 128U);
    builder.add(
#include "algorithms/transpose/transpose.cl.inc"
    );
    kernel_ = {builder.build(), "transpose"};
  }

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    auto& input = request.inputs[0];
    const matrix_layout from{input, length_of(input), "the matrix"};
    output result{.value = matrix_operand(from.columns, from.rows, from.batch)};
    const auto to = place_array(plan, result_.where, from.rows * from.columns * from.batch,
                                result_.type.size, result);
    const std::vector arguments{reads(place(plan, std::move(input))), writes(to),
                                plan.value(from.rows), plan.value(from.columns),
                                plan.value(from.pitch)};
    plan_merged(plan, from.batch, arguments);
    if (may_merge(plan) && to.bytes > 0 && arguments[0].where.bytes == to.bytes &&
        from.pitch == from.columns)
      plan.alike = {share(this), from.batch, arguments};
    return {deliver(plan, result_.where, to, std::move(result))};
  }

  void plan_merged(job_plan& plan, std::size_t units,
                   std::vector<argument> arguments) const override {
    const auto tiles = [&](std::size_t i) {
      return divide_up(plan.value_of<std::size_t>(arguments[i]), tile);
    };
    const auto groups = tiles(2) * tiles(3) * units;
    kernel_.launch(plan, groups, std::move(arguments));
  }

private:
  static constexpr std::size_t tile = 32;

  own_kernel kernel_;
};

actor_forms transpose_signature(const algorithm_spec& what) {
  require_matrix_elements(what, false);
  return {{form_as(value_layout::matrix, what.types[0])},
          {form_as(value_layout::matrix, what.types[1])}};
}

} // namespace

descriptor describe_transpose() {
  return {.name = "transpose",
          .is_free_of_source = true,
          .signature = transpose_signature,
          .make_planner = construct<transpose_planner>};
}

} // namespace compute::detail
