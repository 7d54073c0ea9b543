#include "cluster/group/actor_spec.hpp"

#include "actors/kernel/kernel_planner.hpp"
#include "actors/manager/manager_core.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

void hand_over(rule& given, std::size_t index, message_adapter& typed) {
  if (given.function)
    typed.add_rule(index, std::exchange(given, computed_rule()));
}

double work_items(const nd_range& range) {
  double items = 1;
  for (std::size_t i = 0; i < range.global.size(); ++i)
    items *= static_cast<double>(range.global[i]);
  return items;
}

} // namespace

rule computed_rule() {
  return {.function = [](const void* const*) { return rule_value{}; }};
}

std::shared_ptr<message_adapter> untyped_adapter() {
  return std::make_shared<typed_adapter<std::tuple<>, std::tuple<>>>();
}

actor_forms forms_of(std::span<const role> roles) {
  actor_forms result;
  for (const auto& given : roles) {
    const auto layout = given.kind == role_kind::scalar ? value_layout::single
                        : given.request.image           ? value_layout::image
                                                        : value_layout::array;
    const bool both = given.kind == role_kind::in_out;
    if (both || given.kind == role_kind::in || given.kind == role_kind::scalar)
      result.inputs.push_back({layout, given.type, given.request});
    if (both || given.kind == role_kind::out)
      result.results.push_back({layout, given.type, given.reply});
  }
  return result;
}

actor_spec kernel_actor_spec(kernel_description kernel, message_adapter& typed) {
  actor_spec result{fmt::format("kernel '{}'", kernel.name), forms_of(kernel.roles)};
  const auto range_index = kernel.roles.size();
  try {
    for (std::size_t i = 0; i < kernel.roles.size(); ++i) {
      auto& given = kernel.roles[i];
      hand_over(given.size, i, typed);
      if (is_fixed_memory(given)) {
        owner_of(given.value.resident);
        result.fixed.push_back(given.value);
      }
    }
    hand_over(kernel.range, range_index, typed);
  } catch (const failure& error) {
    throw error.within(result.label);
  }
  const auto& constant = kernel.range.constant;
  if (kernel.range.function || (constant && !std::get<nd_range>(*constant).global.empty()))
    result.work = [range = kernel.range.constant, range_index](const request_values& request) {
      return work_items(std::get<nd_range>(range ? *range : request.computed[range_index]));
    };
  result.make_planner = [kernel](manager_core& core, target where) {
    const auto device = core.engine_for(where);
    check_device_support(kernel, device->info());
    const auto built = core.build(device, kernel.code, kernel.options.value_or(build_options{}));
    return std::make_shared<kernel_planner>(built, kernel, *untyped_adapter());
  };
  result.kernel = std::move(kernel);
  return result;
}

} // namespace compute::detail
