#include "cluster/group/actor_spec.hpp"

#include "actors/kernel/kernel_planner.hpp"
#include "actors/manager/manager_core.hpp"
#include "cluster/group/kernel_splitter.hpp"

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

actor_spec kernel_actor_spec(kernel_description kernel, message_adapter& typed) {
  actor_spec result{fmt::format("kernel '{}'", kernel.name), forms_of(kernel.roles)};
  const auto range_index = kernel.roles.size();
  kernel.actor.examples.clear();
  if (kernel.independent)
    result.split = by_work_items(kernel);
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

actor_spec algorithm_actor_spec(algorithm_spec what) {
  what.actor.examples.clear();
  const auto& algorithm = descriptor_of(what);
  actor_spec result{what.name, algorithm.signature(what)};
  result.make_planner = [what](manager_core& core, target where) {
    return make_planner(core, what, where);
  };
  result.algorithm = what;
  if (algorithm.cost != nullptr)
    result.work = std::bind_front(algorithm.cost, what);
  if (algorithm.split != nullptr)
    result.split = algorithm.split(what);
  if (algorithm.fixed != nullptr)
    result.fixed = algorithm.fixed(what);
  try {
    for (const auto& value : result.fixed)
      owner_of(value.resident);
  } catch (const failure& error) {
    throw error.within(result.label);
  }
  return result;
}

} // namespace compute::detail
