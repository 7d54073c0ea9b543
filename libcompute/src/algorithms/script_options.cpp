#include "algorithms/script_options.hpp"

namespace compute::detail {

namespace {

constexpr expr::options usual_script_options;

bool is_usual_step_limit(const option_value& limit) {
  return std::get<std::uint64_t>(limit) <= usual_script_options.step_limit;
}

} // namespace

std::vector<option_rule> with_script(std::vector<option_rule> others) {
  // A script's code checks its indices, and counts its steps.
  others.insert(others.end(),
                {{"script", option_rule::holds<expr::script>, option_rule::always},
                 {"step_limit", option_rule::holds<std::uint64_t>, is_usual_step_limit},
                 option_rule::choice("real", expr::type::real),
                 option_rule::choice("fast_math", true)});
  return others;
}

void add_option(algorithm_spec& to, const expr::options& options) {
  // Only a script of whole arrays has products.
  const auto& [real, step_limit, fast_math, precision] = options;
  to.set("real", real, usual_script_options.real);
  to.set("step_limit", step_limit, usual_script_options.step_limit);
  to.set("fast_math", fast_math);
}

expr::options script_options_of(const algorithm_spec& what) {
  return {what.get("real", usual_script_options.real),
          what.get("step_limit", usual_script_options.step_limit), what.get<bool>("fast_math")};
}

} // namespace compute::detail
