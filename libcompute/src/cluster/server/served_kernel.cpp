#include "cluster/server/served_kernel.hpp"

#include "actors/kernel/independence.hpp"
#include "actors/kernel/kernel_planner.hpp"
#include "engine/plan/launch_checks.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

bool comes_with_request(const role& given) {
  return given.kind == role_kind::in || given.kind == role_kind::in_out ||
         given.kind == role_kind::scalar;
}

/// Wraps a kernel's planner. A client's buffers can move, so each request brings the fixed ones
/// too, after its inputs. The inner planner has them as inputs, and gets each request's range from
/// here.
class served_planner final : public planner {
public:
  served_planner(const std::shared_ptr<const built_program>& program,
                 const wire::kernel_order& order, const client_terms& granted,
                 std::shared_ptr<const manifest> rules)
      : planner{program->owner, "kernel '" + order.name + "'"}, kernel_{program, order.name},
        roles_{order.roles}, range_{order.range}, rules_{std::move(rules)} {
    check_roles(roles_, kernel_.info);
    if (rules_)
      rules_->check_roles(roles_);
    for (const auto wanted : {comes_with_request, is_fixed_memory})
      for (std::size_t i = 0; i < roles_.size(); ++i)
        if (wanted(roles_[i]))
          arriving_.push_back(i);
    if (!range_.given() && !first_array())
      throw failure{errc::invalid_range, "it needs a range, as it has no input to take one from"};
    if (range_.constant && !std::holds_alternative<nd_range>(*range_.constant))
      wire::malformed("the range is no range");
    kernel_description inner{"", order.name, granted.options, {}, computed_rule(), roles_};
    inner.independent = rules_ ? rules_->is_independent() : granted.independent;
    if (inner.independent)
      check_independent_roles(roles_, kernel_.info);
    // The checking mode would take a fixed buffer for an array with elements for each work item.
    if (owner->options().check && std::any_of(roles_.begin(), roles_.end(), is_fixed_memory))
      inner.independent = false;
    for (std::size_t i = 0; i < roles_.size(); ++i) {
      auto& given = inner.roles[i];
      if (is_fixed_memory(given))
        given = {is_written(i) ? role_kind::in_out : role_kind::in, given.type, given.request,
                 given.request};
      // Pooled memory has held the data of others.
      const bool is_fresh = given.kind == role_kind::out || given.kind == role_kind::scratch;
      given.zeroed = is_fresh && (given.zeroed || rules_);
    }
    inner_ = std::make_shared<kernel_planner>(program, inner, *untyped_adapter());
  }

  /// Adds the forms and uses of the values that a call brings.
  void describe(served_actor& to) const {
    to.forms = forms_of(roles_);
    for (const auto index : arriving_) {
      const auto& given = roles_[index];
      if (is_fixed_memory(given))
        to.forms.inputs.push_back({given.request.image ? value_layout::image : value_layout::array,
                                   given.type, given.request});
      to.facts.uses.push_back(is_written(index)           ? usage::write
                              : parameter(index).writable ? usage::may_write
                                                          : usage::read);
    }
  }

  std::vector<output> plan(request_values& request, job_plan& plan) const override {
    std::vector<operand> values(roles_.size());
    for (std::size_t i = 0; i < arriving_.size(); ++i)
      values[arriving_[i]] = std::move(request.inputs[i]);
    for (std::size_t i = 0; i < roles_.size(); ++i) {
      const auto& given = roles_[i];
      if (given.size.function)
        require_computed(request, i, given.reply.image && given.kind == role_kind::out ? 2 : 0);
    }
    const auto range = range_of(request, values);
    request.computed.resize(roles_.size() + 1);
    request.computed.back() = range;
    if (rules_) {
      const auto launched = fit_range(kernel_, range);
      const auto items = checked_product(range.global);
      rules_->check_request(launched, measure(request, values, range, items));
    }
    request.inputs.clear();
    for (std::size_t i = 0; i < roles_.size(); ++i)
      if (comes_with_request(roles_[i]) || is_fixed_memory(roles_[i]))
        request.inputs.push_back(std::move(values[i]));
    return without_fixed(inner_->plan(request, plan));
  }

private:
  const parameter_info& parameter(std::size_t index) const {
    return kernel_.info.parameters[index];
  }

  bool is_written(std::size_t index) const {
    return roles_[index].kind == role_kind::in_out ||
           (is_fixed_memory(roles_[index]) && parameter(index).writable);
  }

  /// Returns the bytes that one work item takes. Untyped data has the parameter's element size.
  std::size_t unit_of(std::size_t index) const {
    const auto& type = roles_[index].type;
    return std::max(type.size, type.kind == element_kind::raw ? parameter(index).type.size : 0);
  }

  std::optional<std::size_t> first_array() const {
    for (std::size_t i = 0; i < roles_.size(); ++i)
      if (roles_[i].kind == role_kind::in || roles_[i].kind == role_kind::in_out)
        return i;
    return std::nullopt;
  }

  static const rule_value& require_computed(const request_values& request, std::size_t index,
                                            std::size_t alternative) {
    if (index >= request.computed.size() || request.computed[index].index() != alternative)
      wire::malformed("a size or range is missing");
    return request.computed[index];
  }

  nd_range range_of(const request_values& request, std::span<const operand> values) const {
    nd_range range;
    if (range_.given())
      range = std::get<nd_range>(range_.constant ? *range_.constant
                                                 : require_computed(request, roles_.size(), 1));
    if (const auto index = range.global.empty() ? first_array() : std::nullopt) {
      const auto& first = values[*index];
      range.global =
          roles_[*index].request.image ? first.shape.size : dims{first.bytes() / unit_of(*index)};
    }
    return range;
  }

  /// Returns what the inner planner will give each parameter, at the least. A count points to
  /// `items`.
  std::vector<manifest::given> measure(const request_values& request,
                                       std::span<const operand> values, const nd_range& range,
                                       const std::size_t& items) const {
    std::vector<manifest::given> sizes;
    sizes.reserve(roles_.size());
    for (std::size_t i = 0; i < roles_.size(); ++i) {
      const auto& given = roles_[i];
      const bool is_fresh = given.kind == role_kind::out || given.kind >= role_kind::scratch;
      const auto& value = given.value.host.data != nullptr ? given.value : values[i];
      const auto* const size = given.size.constant   ? &*given.size.constant
                               : given.size.function ? &request.computed[i]
                                                     : nullptr;
      if (given.kind == role_kind::count)
        sizes.push_back({reinterpret_cast<const std::byte*>(&items), given.type.size});
      else if (!is_fresh)
        sizes.push_back({value.host.data, value.bytes(), value.shape.size});
      else if (given.reply.image)
        sizes.push_back({.image_size = size ? std::get<image_shape>(*size).size : range.global});
      else
        sizes.push_back(
            {.bytes = size ? checked_multiply(std::get<std::size_t>(*size), given.type.size)
                           : checked_multiply(items, unit_of(i))});
    }
    return sizes;
  }

  std::vector<output> without_fixed(std::vector<output> outputs) const {
    auto next = outputs.begin();
    for (std::size_t i = 0; i < roles_.size(); ++i) {
      if (is_fixed_memory(roles_[i]) && is_written(i))
        next = outputs.erase(next);
      else if (roles_[i].kind == role_kind::out || roles_[i].kind == role_kind::in_out)
        ++next;
    }
    return outputs;
  }

  kernel_object kernel_;
  std::vector<role> roles_;
  rule range_;
  std::shared_ptr<const manifest> rules_;
  /// The role of each value that a call brings.
  std::vector<std::size_t> arriving_;
  std::shared_ptr<const kernel_planner> inner_;
};

} // namespace

served_actor serve_kernel(const std::shared_ptr<const built_program>& program,
                          const wire::kernel_order& order, const client_terms& granted,
                          std::shared_ptr<const manifest> rules) {
  const auto behavior = std::make_shared<served_planner>(program, order, granted, std::move(rules));
  served_actor result{make_device_executor(behavior, granted.on(behavior->owner))};
  behavior->describe(result);
  result.facts.device = order.code.device;
  return result;
}

} // namespace compute::detail
