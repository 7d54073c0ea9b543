#include "algorithms/script/script_roles.hpp"

#include "actors/shapes.hpp"
#include "algorithms/matrix_layout.hpp"
#include "engine/plan/job_plan.hpp"
#include "language/lexer.hpp"
#include "language/routine/arithmetic.hpp"
#include "values/csr_layout.hpp"
#include "values/narrow.hpp"

#include <fmt/core.h>

namespace compute::detail::script {

namespace {

[[noreturn]] void refuse_role(const script_role& given, const std::string& reason) {
  throw failure{
      errc::signature_mismatch,
      fmt::format("{} {}", given.name ? lang::mention(*given.name) : "the result", reason)};
}

expr::type stored_type(const script_role& given) {
  if (is_narrow(given.form.type) && given.form.layout != value_layout::sparse)
    return expr::type::float32;
  if (const auto known = lang::type_stored_as(given.form.type))
    return *known;
  refuse_role(given, "must hold float, double, int, long, or uchar for bool, and not " +
                         to_string(given.form.type));
}

std::optional<element_type> narrow_type(const script_role& given) {
  return is_narrow(given.form.type) ? std::optional{given.form.type} : std::nullopt;
}

lang::cell number_in(const script_role& given, const operand& value) {
  if (is_narrow(given.form.type))
    return {.real = load_narrow(given.form.type, value.host.data)};
  return lang::load_as(stored_type(given), stored_type(given), value.host.data);
}

void check_script_role(const script_role& given) {
  const auto& [kind, form, name, axes, value] = given;
  const bool is_single = form.layout == value_layout::single;
  stored_type(given);
  const bool is_sound = kind == role_kind::out ? true
                        : kind == role_kind::fixed
                            ? name && is_single != form.where.resident
                            : name && kind == (is_single ? role_kind::scalar : role_kind::in);
  if (!is_sound || form.layout == value_layout::image || (is_single && form.where.resident))
    refuse_role(given, "has a role that no script takes");
  if (form.layout == value_layout::sparse &&
      (kind == role_kind::out || axes != 2 || stored_type(given) == expr::type::boolean ||
       placeholder_number(name.value()) != 0))
    refuse_role(given,
                "is sparse, and so must be a named input or constant of numbers, with two axes");
  if (kind == role_kind::out)
    return;
  if (form.layout == value_layout::array && axes != 1)
    refuse_role(given, fmt::format("has one axis, and not {}: make it a tensor", axes));
  if (form.layout == value_layout::matrix && axes != 2 && axes != 3)
    refuse_role(given, fmt::format("has two or three axes, and not {}: make it a tensor", axes));
}

lang::shape sparse_shape(const operand& value, std::size_t value_size) {
  const csr_layout layout{value.shape.size[1], value.shape.size[0], value.pitch};
  layout.check_limits();
  if (value.bytes() < layout.words(value_size) * sizeof(std::uint32_t) ||
      (layout.entries > 0 && layout.columns == 0))
    throw failure{errc::invalid_argument,
                  "the sparse matrix has not been made, or has been moved from"};
  return {layout.rows, layout.columns};
}

lang::shape shape_in(const script_role& role, const operand& value) {
  if (role.form.where.resident)
    owner_of(value.resident);
  if (role.form.layout == value_layout::sparse)
    return sparse_shape(value, role.form.type.size);
  const auto length = value.bytes() / role.form.type.size;
  if (value.axes) {
    check_axes(*value.axes, length);
    return *value.axes;
  }
  if (value.shape.size.empty())
    return {length};
  const matrix_layout layout{value, length, "it"};
  if (layout.batch == 1 && role.axes == 2)
    return {layout.rows, layout.columns};
  return {layout.batch, layout.rows, layout.columns};
}

/// Returns an array's shape, if it has the axes of its role.
lang::shape checked_shape(const script_role& role, const operand& value) try {
  auto lengths = shape_in(role, value);
  if (lengths.size() != role.axes)
    throw failure{errc::invalid_argument,
                  fmt::format("the actor was spawned for {} {}, and this has the shape {}",
                              role.axes, role.axes == 1 ? "axis" : "axes",
                              lang::to_string(lengths))};
  return lengths;
} catch (const failure& error) {
  throw error.within(lang::mention(role.name.value()));
}

} // namespace

std::size_t placeholder_number(std::string_view name) noexcept {
  return name == "_1" || name == "_2" || name == "_3" ? static_cast<std::size_t>(name[1] - '0') : 0;
}

role_list::role_list(const std::vector<script_role>& all) {
  std::size_t count = 0;
  std::size_t placeholders = 0;
  for (const auto& next : all) {
    check_script_role(next);
    (next.kind == role_kind::out ? outputs : bound).push_back(next);
    if (next.kind == role_kind::out)
      continue;
    if (next.value.resident.root)
      checked_shape(next, next.value);
    places.push_back(next.kind != role_kind::fixed ? std::optional{count++} : std::nullopt);
    if (const auto number = placeholder_number(*next.name); number != 0 && number != ++placeholders)
      refuse_role(next, "is out of order: _1, _2 and _3 come one after the other");
  }
  for (std::size_t i = 0; i < bound.size(); ++i)
    if (bound[i].kind == role_kind::fixed && bound[i].form.where.resident &&
        !bound[i].value.resident.root)
      places[i] = count++;
  if (outputs.empty())
    throw failure{errc::signature_mismatch, "it needs an output"};
}

lang::array_environment role_list::environment(const expr::options& options) const {
  lang::array_environment with{.options = options};
  for (const auto& next : bound) {
    const auto stored = stored_type(next);
    auto& binding = with.bindings.emplace_back(lang::array_binding{.stored = stored});
    if (placeholder_number(next.name.value()) == 0)
      binding.name = next.name;
    binding.is_sparse = next.form.layout == value_layout::sparse;
    if (next.form.layout != value_layout::single) {
      binding.rank = next.axes;
      binding.narrow = narrow_type(next);
    } else if (next.kind == role_kind::fixed) {
      binding.constant = number_in(next, next.value);
    }
  }
  for (const auto& next : outputs)
    with.outputs.push_back({next.name, stored_type(next), narrow_type(next)});
  return with;
}

actor_forms role_list::forms() const {
  actor_forms result;
  for (std::size_t i = 0; i < bound.size(); ++i) {
    if (const auto place = places[i]) {
      result.inputs.resize(std::max(result.inputs.size(), *place + 1));
      result.inputs[*place] = bound[i].form;
    }
  }
  for (const auto& next : outputs)
    result.results.push_back(next.form);
  return result;
}

std::vector<const operand*> role_list::values_in(const request_values& request) const {
  std::vector<const operand*> values;
  values.reserve(bound.size());
  for (std::size_t i = 0; i < bound.size(); ++i) {
    const auto place = places[i];
    if (place && *place >= request.inputs.size())
      throw failure{errc::invalid_argument,
                    "there is no value for " + lang::mention(bound[i].name.value())};
    values.push_back(place ? &request.inputs[*place] : &bound[i].value);
  }
  return values;
}

std::vector<lang::bound_size> role_list::sizes_of(std::span<const operand* const> values) const {
  std::vector<lang::bound_size> sizes(bound.size());
  for (std::size_t i = 0; i < bound.size(); ++i) {
    const auto& role = bound[i];
    if (role.form.layout == value_layout::sparse)
      sizes[i] = {checked_shape(role, *values[i]), {static_cast<std::int64_t>(values[i]->pitch)}};
    else if (role.form.layout != value_layout::single)
      sizes[i].lengths = checked_shape(role, *values[i]);
    else if (values[i]->host.bytes == role.form.type.size)
      sizes[i].number = number_in(role, *values[i]);
    else
      throw failure{errc::invalid_argument,
                    lang::mention(role.name.value()) + " is not one " + to_string(role.form.type)};
  }
  return sizes;
}

std::optional<std::vector<bool>>
role_list::row_bindings(std::span<const operand* const> values,
                        std::span<const lang::bound_size> sizes) const {
  std::vector<bool> divided(bound.size());
  std::optional<std::size_t> rows;
  for (std::size_t i = 0; i < bound.size(); ++i) {
    const auto& [layout, type, where] = bound[i].form;
    if (layout == value_layout::single || where.resident)
      continue;
    const auto& lengths = sizes[i].lengths;
    const auto bytes = values[i]->host.bytes;
    if (layout == value_layout::sparse || lengths.empty() || bytes == 0 ||
        bytes != lang::count_of(lengths) * type.size ||
        std::exchange(rows, lengths[0]).value_or(lengths[0]) != lengths[0])
      return std::nullopt;
    divided[i] = true;
  }
  const auto is_resident = [](const script_role& x) { return x.form.where.resident; };
  if (!rows || std::any_of(outputs.begin(), outputs.end(), is_resident))
    return std::nullopt;
  return divided;
}

} // namespace compute::detail::script
