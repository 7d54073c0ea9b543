#include "algorithms/descriptor.hpp"

#include "actors/manager/manager_core.hpp"
#include "actors/manager/placement.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

bool is_plain_number(const element_type& type) {
  return type.kind > element_kind::raw && type.kind < element_kind::structure && type.lanes == 1 &&
         (type.size == 4 || type.size == 8);
}

bool is_transform_role(const transform_role& given) {
  const auto kind = given.description.kind;
  return given.name ? kind == role_kind::in || kind == role_kind::scalar
                    : kind <= role_kind::in_out;
}

} // namespace

built_in built_in::of(const transform_description& transform) {
  built_in result{"transform"};
  result.types.actor = transform.actor;
  result.code = transform.code;
  result.roles = transform.roles;
  result.script_options = transform.options;
  result.reduces = transform.reduction.has_value();
  result.op = transform.reduction.value_or(result.op);
  return result;
}

task built_in::checked_task(std::shared_ptr<message_adapter> typed) const {
  const auto require = [this](bool holds) {
    if (!holds)
      throw failure{errc::signature_mismatch,
                    fmt::format("there is no built-in actor '{}' for these types", name)};
  };
  if (name == "transform") {
    const auto is_out = [](const auto& x) { return x.description.kind == role_kind::out; };
    require(code && std::all_of(roles.begin(), roles.end(), is_transform_role) &&
            (!reduces || std::any_of(roles.begin(), roles.end(), is_out)));
    return transform_task(
        {*code, roles, reduces ? std::optional{op} : std::nullopt, script_options, types.actor},
        std::move(typed));
  }
  require(!types.input.image && !types.result.image && !payload.where.image);
  if (name == "reduce")
    return reduce_task(op, scope, types, std::move(typed));
  if (name == "dot")
    return dot_task(types, std::move(typed));
  if (name == "scan")
    return scan_task(op, scan, types, std::move(typed));
  require(is_plain_number(types.input_type) && types.input_type == types.result_type);
  if (name == "transpose")
    return transpose_task(types, std::move(typed));
  if (name == "filter")
    return filter_task(condition, types, std::move(typed));
  if (name == "sort") {
    require(payload.size == 0 || payload.size == 4 || payload.size == 8);
    return sort_task(order, payload, types, std::move(typed));
  }
  require(is_product() &&
          (product != product_kind::gemm || types.input.resident == types.result.resident));
  return matmul_task(product, matmul, types, std::move(typed));
}

void built_in::require_no_source() const {
  if (!op.built_in || !condition.empty() || !types.forced.empty() ||
      script_options.step_limit > expr::options{}.step_limit)
    throw failure{errc::not_permitted,
                  "an operator, a condition, a tuning or a raised step limit counts as source, "
                  "which it takes only if started with --allow-source"};
}

std::optional<std::size_t> built_in::changed_input() const {
  for (std::size_t i = 0; name == "transform" && i < roles.size(); ++i)
    if (roles[i].description.kind == role_kind::in_out)
      return i; // There is no other result, so all roles before it are inputs.
  if (is_product() && product == product_kind::gemm)
    return 4;
  return name == "scan" && scan.in_place ? std::optional<std::size_t>{0} : std::nullopt;
}

caf::actor spawn_away(manager_core& core, const built_in& what,
                      const std::shared_ptr<message_adapter>& typed) {
  return core.placement_for(what.types.actor.where)->spawn(core, what, typed);
}

} // namespace compute::detail
