#include "algorithms/descriptor.hpp"

#include "actors/manager/placement.hpp"
#include "actors/reply_shapes.hpp"
#include "algorithms/program_builder.hpp"
#include "compute/config.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

const option_rule& rule_for(const descriptor& algorithm, const std::string& option) {
  static const option_rule forced_tuning{"tuning", option_rule::holds<tuning>};
  if (option == forced_tuning.name)
    return forced_tuning;
  for (const auto& rule : algorithm.options)
    if (rule.name == option)
      return rule;
  throw failure{errc::unsupported, fmt::format("{}: release {} has no option '{}'", algorithm.name,
                                               COMPUTE_VERSION, option)};
}

void check_option(const descriptor& algorithm, const std::string& option,
                  const option_value& value) {
  const auto& rule = rule_for(algorithm, option);
  const auto* const number = std::get_if<std::uint64_t>(&value);
  if (!rule.has_type(value) || (number != nullptr && *number > rule.most))
    throw failure{errc::unsupported,
                  fmt::format("{}: release {} lacks this value of the option '{}'", algorithm.name,
                              COMPUTE_VERSION, option)};
}

[[noreturn]] void refuse_source(const std::string& what) {
  throw failure{errc::not_permitted,
                what + " counts as source, which it takes only if started with --allow-source"};
}

void settle_shapes(const algorithm_spec& what, shape_rules& rules) {
  if (rules.inputs.empty() && rules.results.empty())
    return;
  const auto& algorithm = descriptor_of(what);
  plan_as(rules, algorithm.signature(what));
  if (algorithm.shaped_like != nullptr)
    for (std::size_t i = 0; i < rules.results.size(); ++i)
      rules.results[i].models = algorithm.shaped_like(what, i);
}

} // namespace

const descriptor& descriptor_of(const algorithm_spec& what) {
  for (const auto& algorithm : all_descriptors()) {
    if (algorithm.name != what.name)
      continue;
    for (const auto& [option, value] : what.options)
      check_option(algorithm, option, value);
    return algorithm;
  }
  throw failure{errc::unsupported,
                fmt::format("release {} has no built-in actor '{}'", COMPUTE_VERSION, what.name)};
}

void require_no_source(const algorithm_spec& what) {
  const auto& algorithm = descriptor_of(what);
  if (!algorithm.is_free_of_source)
    refuse_source(fmt::format("the built-in actor '{}'", what.name));
  for (const auto& [option, value] : what.options)
    if (const auto is_free = rule_for(algorithm, option).is_free_of_source;
        is_free == nullptr || !is_free(value))
      refuse_source(fmt::format("{}: this '{}'", what.name, option));
}

std::shared_ptr<const planner> make_planner(manager_core& core, const algorithm_spec& what,
                                            target where) {
  return planner::renewable(
      core, [what, where, &algorithm = descriptor_of(what)](manager_core& on) {
        try {
          const auto* const forced = what.find<tuning>("tuning");
          auto made = program_builder::fitting(on, where, forced != nullptr ? *forced : tuning{},
                                               [&](program_builder& builder) {
                                                 for (const auto& array : what.types)
                                                   builder.require(array.type);
                                                 return algorithm.make_planner(builder, what);
                                               });
          made->built_in = planner::built_in_facts{
              algorithm.changed_input != nullptr ? algorithm.changed_input(what) : std::nullopt};
          return made;
        } catch (const failure& error) {
          throw error.within(what.name);
        }
      });
}

task algorithm_task(algorithm_spec what, std::shared_ptr<message_adapter> typed) {
  return [what = std::move(what), typed = std::move(typed)](manager_core& core) {
    const auto where = what.actor.where;
    const auto other = core.placement_for(where);
    // A planner explains a mistake better than a signature does, so it comes first.
    auto behavior = other ? nullptr : make_planner(core, what, where);
    settle_shapes(what, typed->shapes);
    return other ? other->spawn(core, what, typed)
                 : core.spawn(std::move(behavior), typed, what.actor);
  };
}

void add_option(algorithm_spec& to, const operation& op) {
  const auto& [built_in, expression, identity, definitions] = op;
  if (built_in) {
    to.set("op", *built_in);
    return;
  }
  to.options.insert_or_assign("operator", expression);
  if (!identity.empty())
    to.options.insert_or_assign("identity", identity);
  if (!definitions.empty())
    to.options.insert_or_assign("definitions", definitions);
}

std::vector<option_rule> with_operation(std::vector<option_rule> others) {
  others.push_back(option_rule::choice("op", reduce_op::argmax));
  for (const auto* const name : {"operator", "identity", "definitions"})
    others.push_back({name, option_rule::holds<std::string>});
  return others;
}

operation operation_of(const algorithm_spec& what) {
  const auto text = [&](std::string_view option) {
    const auto* const given = what.find<std::string>(option);
    return given != nullptr ? *given : std::string{};
  };
  if (!what.options.contains("operator"))
    return what.get<reduce_op>("op");
  return operation{text("operator"), text("identity"), text("definitions")};
}

void require_types(const algorithm_spec& what, bool fit) {
  if (!fit)
    throw failure{errc::signature_mismatch,
                  fmt::format("there is no built-in actor '{}' for these types", what.name)};
}

void require_arrays(const algorithm_spec& what, std::size_t count) {
  const auto is_image = [](const array_type& x) { return x.where.image; };
  require_types(what, what.types.size() == count &&
                          std::none_of(what.types.begin(), what.types.end(), is_image));
}

void require_matrix_elements(const algorithm_spec& what, bool may_widen, std::size_t count) {
  require_arrays(what, count);
  const auto& input = what.types[0].type;
  const auto& result = what.types[1].type;
  if (is_narrow(input))
    require_types(what, result == input || (may_widen && result == element_type_of<float>));
  else
    require_numbers(what, count);
}

void require_numbers(const algorithm_spec& what, std::size_t count) {
  require_arrays(what, count);
  const auto& type = what.types[0].type;
  require_types(what, type.kind > element_kind::raw && type.kind < element_kind::structure &&
                          type.lanes == 1 && (type.size == 4 || type.size == 8) &&
                          type == what.types[1].type);
}

} // namespace compute::detail
