#include "actors/kernel/role_checks.hpp"
#include "algorithms/script_options.hpp"
#include "algorithms/transform/transform.hpp"

namespace compute::detail {

namespace {

using role_list = std::vector<transform_role>;

transform_description description_of(const algorithm_spec& what) {
  const auto* const code = what.find<expr::script>("script");
  const auto* const roles = what.find<role_list>("roles");
  require_types(what, code != nullptr && roles != nullptr && what.types.empty());
  return {*code, *roles,
          what.get<bool>("reduces") ? std::optional{operation_of(what)} : std::nullopt,
          script_options_of(what)};
}

actor_forms transform_signature(const algorithm_spec& what) {
  const auto transform = description_of(what);
  std::vector<role> plain;
  for (const auto& [given, name] : transform.roles) {
    const auto kind = given.kind;
    require_types(what, name ? kind == role_kind::in || kind == role_kind::scalar
                             : kind <= role_kind::in_out);
    plain.push_back(given);
  }
  const auto is_out = [](const role& x) { return x.kind == role_kind::out; };
  require_types(what, !transform.reduction || std::any_of(plain.begin(), plain.end(), is_out));
  auto forms = forms_of(plain);
  for (auto& result : forms.results)
    if (transform.reduction)
      result = total_form({result.type, result.where});
  return forms;
}

std::optional<std::size_t> replaced_input(const algorithm_spec& what) {
  const auto& roles = *what.find<role_list>("roles");
  for (std::size_t i = 0; i < roles.size(); ++i)
    if (roles[i].description.kind == role_kind::in_out)
      return i; // There is no other result, so all roles before it are inputs.
  return std::nullopt;
}

std::vector<std::size_t> element_inputs(const algorithm_spec& what, std::size_t) {
  std::vector<std::size_t> indices;
  std::size_t next = 0;
  for (const auto& [given, name] : *what.find<role_list>("roles")) {
    if (given.kind == role_kind::out)
      continue;
    if (!name)
      indices.push_back(next);
    ++next;
  }
  return indices;
}

std::optional<splitter> split_transform(const algorithm_spec& what) {
  const auto transform = description_of(what);
  std::vector<std::size_t> sizes;
  element_type result;
  for (const auto& [given, name] : transform.roles) {
    if (given.kind != role_kind::out)
      sizes.push_back(name ? 0 : given.type.size);
    if (given.kind == role_kind::out || given.kind == role_kind::in_out)
      result = given.type;
  }
  return transform.reduction ? folding(sizes, *transform.reduction, result)
                             : by_elements(sizes, result.size);
}

} // namespace

algorithm_spec spec_of(transform_description description) {
  algorithm_spec spec{.name = "transform", .actor = description.actor};
  spec.options.emplace("script", std::move(description.code));
  spec.options.emplace("roles", std::move(description.roles));
  spec.set("reduces", description.reduction.has_value());
  if (description.reduction)
    add_option(spec, *description.reduction);
  add_option(spec, description.options);
  return spec;
}

descriptor describe_transform() {
  auto options =
      with_operation(with_script({{"roles", option_rule::holds<role_list>, option_rule::always},
                                  option_rule::choice("reduces", true)}));
  const auto make = [](program_builder& builder, const algorithm_spec& what) {
    return make_transform_planner(builder, description_of(what));
  };
  return {.name = "transform",
          .options = std::move(options),
          .is_free_of_source = true,
          .signature = transform_signature,
          .make_planner = make,
          .changed_input = replaced_input,
          .split = split_transform,
          .shaped_like = element_inputs};
}

} // namespace compute::detail
