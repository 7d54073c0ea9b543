#include "compute/algorithms/reduce.hpp"

#include "algorithms/matrix_layout.hpp"
#include "algorithms/reduce/reduction.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

element_code stored_elements(const element_type& type, reduce_scope scope) {
  // Elements wider than 16 bytes may lie at less than their natural alignment.
  const auto scalar = to_string(type.scalar());
  const auto* const place = scope == reduce_scope::column ? "i * pitch + line" : "line * pitch + i";
  return {type,
          {{fmt::format("global const {}*", scalar), "x"}, {"ulong", "pitch"}},
          type.lanes == 1 ? fmt::format("x[{}]", place)
                          : fmt::format("vload{}(0, x + ({}) * {})", type.lanes, place,
                                        type.size / type.scalar().size)};
}

/// A reduction whose lines are the units that merge.
class line_planner : public algorithm_planner, public merger {
public:
  /// The last two arguments are the results and the length of a line.
  void plan_merged(job_plan& plan, std::size_t, std::vector<argument> arguments) const final {
    const auto length = plan.value_of<std::size_t>(arguments.back());
    const auto results = arguments[arguments.size() - 2].where;
    arguments.resize(arguments.size() - 2);
    passes_.add_passes(plan, results, length, std::move(arguments));
  }

protected:
  line_planner(program_builder& builder, const algorithm_spec& what, const operation& op,
               const element_code& elements, reduce_scope scope)
      : algorithm_planner{builder, what}, passes_{builder, op, elements, result_.type, scope} {}

  /// `are_rows` tells whether the inputs are nothing but their lines, one after the other.
  output reduce(job_plan& plan, std::size_t lines, std::size_t length,
                std::vector<argument> arguments, bool are_rows) const {
    output result;
    const auto results = place_array(plan, result_.where, lines, result_.type.size, result);
    arguments.insert(arguments.end(), {writes(results), plan.value(length)});
    if (may_merge(plan) && are_rows && length > 0)
      plan.alike = {
          .how = share(this), .units = lines, .arguments = arguments, .takes_scratch = true};
    plan_merged(plan, lines, std::move(arguments));
    return deliver(plan, result_.where, results, std::move(result));
  }

private:
  reduction passes_;
};

class reduce_planner final : public line_planner {
public:
  reduce_planner(program_builder& builder, const algorithm_spec& what)
      : reduce_planner{builder, what, what.get<reduce_scope>("scope")} {}

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    auto& input = request.inputs[0];
    const auto count = length_of(input);
    std::size_t lines = 1;
    auto length = count;
    auto pitch = count;
    if (scope_ != reduce_scope::array) {
      const matrix_layout layout{input, count, "the matrix"};
      layout.require_single();
      lines = scope_ == reduce_scope::row ? layout.rows : layout.columns;
      length = scope_ == reduce_scope::row ? layout.columns : layout.rows;
      pitch = layout.pitch;
    }
    return {reduce(plan, lines, length, {reads(place(plan, std::move(input))), plan.value(pitch)},
                   scope_ != reduce_scope::column && count == lines * pitch)};
  }

private:
  reduce_planner(program_builder& builder, const algorithm_spec& what, reduce_scope scope)
      : line_planner{builder, what, operation_of(what), stored_elements(what.types[0].type, scope),
                     scope},
        scope_{scope} {}

  reduce_scope scope_;
};

element_code products(const element_type& input, const element_type& result) {
  const auto pointer = fmt::format("global const {}*", to_string(input));

  operation_code::check(reduce_op::sum, input, result);
  // Unsigned products wrap, where signed ones would be undefined.
  const auto wrapping =
      result.kind == element_kind::floating_point ? result : unsigned_type(result.size);
  return {result,
          {{pointer, "x"}, {pointer, "y"}, {"ulong", "pitch"}},
          fmt::format("({0})x[line * pitch + i] * ({0})y[line * pitch + i]", to_string(wrapping))};
}

class dot_planner final : public line_planner {
public:
  dot_planner(program_builder& builder, const algorithm_spec& what)
      : line_planner{builder, what, reduce_op::sum,
                     products(what.types[0].type, what.types[1].type), reduce_scope::array} {}

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    auto& x = request.inputs[0];
    auto& y = request.inputs[1];
    const auto length = length_of(x);
    if (length != length_of(y))
      throw failure{errc::invalid_argument,
                    fmt::format("the arrays have {} and {} elements", length, length_of(y))};
    return {reduce(
        plan, 1, length,
        {reads(place(plan, std::move(x))), reads(place(plan, std::move(y))), plan.value(length)},
        true)};
  }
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
