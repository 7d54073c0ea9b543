#include "compute/algorithms/sort.hpp"

#include "algorithms/sort/radix_sort.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

class sort_planner final : public algorithm_planner {
public:
  sort_planner(program_builder& builder, const algorithm_spec& what)
      : algorithm_planner{builder, what}, payload_{what.types.size() > 2 ? what.types[2]
                                                                         : array_type{}},
        kernels_{builder, input_.type, payload_.type.size,
                 what.get<sort_order>("order") == sort_order::descending} {}

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    const auto length = length_of(request.inputs[0]);
    if (length > UINT32_MAX)
      throw failure{errc::unsupported,
                    fmt::format("it takes at most {} keys, and got {}", UINT32_MAX, length)};
    if (payload_.type.size > 0)
      check_values(request.inputs[1], length);
    std::vector<radix_sort::array> arrays;
    std::vector<output> outputs;
    const auto add = [&](operand& input, form where, form result_form, std::size_t size) {
      const auto from = place_input(plan, std::move(input), where, usage::read);
      const auto sorted = place_array(plan, result_form, length, size, outputs.emplace_back());
      arrays.push_back({from, plan.scratch({sorted.bytes}), sorted});
    };
    add(request.inputs[0], input_.where, result_.where, input_.type.size);
    if (payload_.type.size > 0)
      add(request.inputs[1], payload_.where, payload_.where, payload_.type.size);
    kernels_.plan(plan, arrays, length, input_.type.size);
    for (std::size_t i = 0; i < outputs.size(); ++i)
      outputs[i] = deliver(plan, (i == 0 ? result_ : payload_).where, arrays[i].sorted,
                           std::move(outputs[i]));
    return outputs;
  }

private:
  void check_values(const operand& values, std::size_t keys) const {
    if (payload_.where.resident)
      owner_of(values.resident);
    if (values.bytes() / payload_.type.size != keys)
      throw failure{errc::invalid_argument, fmt::format("there are {} keys and {} values", keys,
                                                        values.bytes() / payload_.type.size)};
  }

  /// The values that go with the keys. Their size is zero if there are none.
  array_type payload_;
  radix_sort kernels_;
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
