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
  reduce_planner(program_builder& builder, const algorithm_spec& what)
      : algorithm_planner{builder, what}, scope_{what.get<reduce_scope>("scope")},
        passes_{builder, operation_of(what), stored_elements(input_.type, scope_), result_.type,
                scope_} {}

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
    return {passes_.plan(plan, result_.where, length,
                         {reads(place(plan, std::move(input))), plan.value(pitch)}, lines)};
  }

private:
  reduce_scope scope_;
  reduction passes_;
};

element_code products(const element_type& input, const element_type& result) {
  const auto pointer = fmt::format("global const {}*", to_string(input));

  operation_code::check(reduce_op::sum, input, result);
  // Unsigned products wrap, where signed ones would be undefined.
  const auto wrapping =
      result.kind == element_kind::floating_point ? result : unsigned_type(result.size);
  return {result,
          {{pointer, "x"}, {pointer, "y"}},
          fmt::format("({0})x[i] * ({0})y[i]", to_string(wrapping))};
}

class dot_planner final : public algorithm_planner {
public:
  dot_planner(program_builder& builder, const algorithm_spec& what)
      : algorithm_planner{builder, what}, passes_{builder, reduce_op::sum,
                                                  products(input_.type, result_.type),
                                                  result_.type} {}

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    auto& x = request.inputs[0];
    auto& y = request.inputs[1];
    const auto length = length_of(x);
    if (length != length_of(y))
      throw failure{errc::invalid_argument,
                    fmt::format("the arrays have {} and {} elements", length, length_of(y))};
    return {passes_.plan(plan, result_.where, length,
                         {reads(place(plan, std::move(x))), reads(place(plan, std::move(y)))})};
  }

private:
  reduction passes_;
};

actor_forms reduce_signature(const algorithm_spec& what) {
  require_arrays(what);
  if (what.get<reduce_scope>("scope") == reduce_scope::array)
    return {{form_as(value_layout::array, what.types[0])}, {total_form(what.types[1])}};
  return {{form_as(value_layout::matrix, what.types[0])},
          {form_as(value_layout::array, what.types[1])}};
}

std::optional<splitter> split_reduce(const algorithm_spec& what) {
  if (what.get<reduce_scope>("scope") != reduce_scope::array)
    return std::nullopt;
  return folding({what.types[0].type.size}, operation_of(what), what.types[1].type);
}

bool is_sum(word_span input, word_span result) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < input.size(); ++i)
    sum += input[i];
  return result.size() == 1 && result[0] == result.wrap(sum);
}

actor_forms dot_signature(const algorithm_spec& what) {
  require_arrays(what);
  const auto factor = form_as(value_layout::array, what.types[0]);
  return {{factor, factor}, {total_form(what.types[1])}};
}

std::optional<splitter> split_dot(const algorithm_spec& what) {
  const auto size = what.types[0].type.size;
  return folding({size, size}, reduce_op::sum, what.types[1].type);
}

} // namespace

descriptor describe_reduce() {
  return {.name = "reduce",
          .options = with_operation({option_rule::choice("scope", reduce_scope::column)}),
          .is_free_of_source = true,
          .signature = reduce_signature,
          .make_planner = construct<reduce_planner>,
          .split = split_reduce,
          .tuning_cases = [](const family_key& key) {
            return std::vector<tuning_case>{{reduce_family(key), is_sum}};
          }};
}

descriptor describe_dot() {
  return {.name = "dot",
          .is_free_of_source = true,
          .signature = dot_signature,
          .make_planner = construct<dot_planner>,
          .split = split_dot};
}

} // namespace compute::detail
