#include "compute/algorithms/reduce.hpp"

#include "algorithms/matrix_layout.hpp"
#include "algorithms/reduce/reduction.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

element_code stored_elements(const element_type& type, reduce_scope scope) {
  // Elements wider than 16 bytes may lie at less than their natural alignment.
  const auto scalar = to_string(type.scalar());
  const auto* const place = scope == reduce_scope::array ? "i"
                            : scope == reduce_scope::row ? "line * pitch + i"
                                                         : "i * pitch + line";
  return {type,
          {{fmt::format("global const {}*", scalar), "x"}, {"ulong", "pitch"}},
          type.lanes == 1 ? fmt::format("x[{}]", place)
                          : fmt::format("vload{}(0, x + ({}) * {})", type.lanes, place,
                                        type.size / type.scalar().size)};
}

class reduce_planner final : public algorithm_planner {
public:
  reduce_planner(program_builder& builder, const char* name,
                 const algorithm_description& description, const operation& op, reduce_scope scope)
      : algorithm_planner{builder, name, description}, scope_{scope},
        passes_{builder, op, stored_elements(description.input_type, scope),
                description.result_type, scope} {}

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    auto& input = request.inputs[0];
    auto length = length_of(input);
    std::size_t lines = 1;
    std::size_t pitch = 0;
    if (scope_ != reduce_scope::array) {
      const matrix_layout layout{input, length, "the matrix"};
      layout.require_single();
      lines = scope_ == reduce_scope::row ? layout.rows : layout.columns;
      length = scope_ == reduce_scope::row ? layout.columns : layout.rows;
      pitch = layout.pitch;
    }
    return {passes_.plan(plan, types_.result, length,
                         {reads(place(plan, std::move(input))), plan.value(pitch)}, lines)};
  }

private:
  reduce_scope scope_;
  reduction passes_;
};

element_code products(const algorithm_description& types) {
  const auto pointer = fmt::format("global const {}*", to_string(types.input_type));
  const auto& result = types.result_type;
  operation_code::check(reduce_op::sum, types.input_type, result);
  // Unsigned products wrap, where signed ones would be undefined.
  const auto wrapping =
      result.kind == element_kind::floating_point ? result : unsigned_type(result.size);
  return {result,
          {{pointer, "x"}, {pointer, "y"}},
          fmt::format("({0})x[i] * ({0})y[i]", to_string(wrapping))};
}

class dot_planner final : public algorithm_planner {
public:
  dot_planner(program_builder& builder, const char* name, const algorithm_description& description)
      : algorithm_planner{builder, name, description}, passes_{builder, reduce_op::sum,
                                                               products(description),
                                                               description.result_type} {}

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    auto& x = request.inputs[0];
    auto& y = request.inputs[1];
    const auto length = length_of(x);
    if (length != length_of(y))
      throw failure{errc::invalid_argument,
                    fmt::format("the arrays have {} and {} elements", length, length_of(y))};
    return {passes_.plan(plan, types_.result, length,
                         {reads(place(plan, std::move(x))), reads(place(plan, std::move(y)))})};
  }

private:
  reduction passes_;
};

} // namespace

task reduce_task(operation op, reduce_scope scope, const algorithm_description& description,
                 std::shared_ptr<message_adapter> typed) {
  return device_task<reduce_planner>("reduce", description, std::move(typed), std::move(op), scope);
}

task dot_task(const algorithm_description& description, std::shared_ptr<message_adapter> typed) {
  return device_task<dot_planner>("dot", description, std::move(typed));
}

} // namespace compute::detail
