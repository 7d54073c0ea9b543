#include "algorithms/matrix_layout.hpp"
#include "algorithms/program_builder.hpp"

namespace compute::detail {

namespace {

class transpose_planner final : public algorithm_planner {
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
    kernel_.launch(plan, divide_up(from.rows, tile) * divide_up(from.columns, tile) * from.batch,
                   {reads(place(plan, std::move(input))), writes(to), plan.value(from.rows),
                    plan.value(from.columns), plan.value(from.pitch)});
    return {deliver(plan, result_.where, to, std::move(result))};
  }

private:
  static constexpr std::size_t tile = 32;

  own_kernel kernel_;
};

actor_forms transpose_signature(const algorithm_spec& what) {
  require_numbers(what);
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
