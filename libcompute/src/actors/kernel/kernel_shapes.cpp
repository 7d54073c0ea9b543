#include "actors/kernel/kernel_shapes.hpp"

#include "actors/kernel/role_checks.hpp"
#include "actors/reply_shapes.hpp"
#include "actors/shapes.hpp"

#include <fmt/core.h>

namespace compute::detail {

void settle_shapes(kernel_description& kernel, shape_rules& rules) try {
  for (auto& given : kernel.roles) {
    if (given.kind == role_kind::fixed && !given.request.image) {
      check_shape(given.value, given.type.size);
      set_axes(given.value, value_layout::array, {});
    }
  }
  rules.keeps_gaps = true;
  plan_as(rules, forms_of(kernel.roles));
  if (rules.results.empty())
    return;
  const auto& inputs = rules.inputs;
  const auto first_shaped =
      std::find_if(inputs.begin(), inputs.end(), [](const auto& x) { return x.sent != x.planned; });
  std::size_t input = 0;
  auto result = rules.results.begin();
  for (const auto& given : kernel.roles) {
    const auto kind = given.kind;
    if (kind == role_kind::out || kind == role_kind::in_out) {
      auto& next = *result++;
      if (kind == role_kind::in_out && !given.request.image)
        next.models = {input};
      else if (!given.trimmed_by && first_shaped != inputs.end())
        next.models = {static_cast<std::size_t>(first_shaped - inputs.begin())};
    }
    if (kind == role_kind::in || kind == role_kind::in_out || kind == role_kind::scalar)
      ++input;
  }
} catch (const failure& error) {
  throw error.within(fmt::format("kernel '{}'", kernel.name));
}

} // namespace compute::detail
