#include "cluster/wire/orders.hpp"

#include "language/parser.hpp"
#include "programs/snapshot.hpp"
#include "values/parameter_types.hpp"

namespace compute::detail::wire {

namespace {

constexpr std::size_t max_struct_size = 1 << 20;

void plain_fields(auto& f, auto& x) {
  auto& [kind, type, request, reply, size, format, zeroed, trimmed_by, value, sampling] = x;
  f(kind, type, request, reply, size, format, zeroed, trimmed_by, sampling);
}

void parameter_fields(auto& f, auto& x) {
  f(x.name, x.type_name, x.kind, x.type, x.readable, x.writable);
}

bool is_fixed_value(const role& given) {
  return given.kind == role_kind::fixed && !given.request.resident && !given.sampling;
}

void script_role_fields(auto& f, auto& x) {
  auto& [kind, form, name, axes, value] = x;
  f(kind, form, name, axes);
}

bool is_fixed_value(const script_role& given) {
  return given.kind == role_kind::fixed && !given.form.where.resident;
}

operand take_number(reader& f, const element_type& type) {
  const auto raw = f.take(type.size);
  return to_operand(std::vector(raw.begin(), raw.end()));
}

void check_role_fields(const script_role& given) {
  const auto kind = given.kind;
  const auto& [layout, type, where] = given.form;
  check_type(type);
  const bool is_number = layout == value_layout::single;
  if ((kind != role_kind::in && kind != role_kind::scalar && kind != role_kind::fixed &&
       kind != role_kind::out) ||
      where.image || layout == value_layout::image || given.axes > max_tensor_axes ||
      (is_number ? where.resident : kind == role_kind::scalar || is_fixed_value(given)))
    malformed("a role contradicts itself");
}

/// Throws unless the constructors of the roles can have made `given`.
void check_role_fields(const role& given) {
  const auto kind = given.kind;
  const bool is_array = kind <= role_kind::in_out;
  const bool is_image = given.request.image;
  const bool is_memory = is_array || is_fixed_memory(given);
  const bool has_forms = given.request.resident || given.reply.resident || is_image;
  const bool sizes_image = is_image && kind == role_kind::out;
  if (!given.sampling)
    check_type(given.type);
  if ((has_forms && !is_memory) || (is_array && is_image != given.reply.image) ||
      (given.sampling && (kind != role_kind::fixed || has_forms)) ||
      (given.trimmed_by && (kind != role_kind::out || is_image)) ||
      (!given.size.given() && (kind == role_kind::scratch || kind == role_kind::local)) ||
      (kind == role_kind::count && (given.size.given() || !is_integer(given.type))) ||
      (given.size.constant && given.size.constant->index() != (sizes_image ? 2 : 0)))
    malformed("a role contradicts itself");
}

} // namespace

source_order describe_source(const source& code, build_options options, std::size_t device) {
  if (access::state(code).parts.empty())
    return {device};
  return {device, snapshot{code, translate(options, {})}.portable_texts(), std::move(options)};
}

void check_type(const element_type& type) {
  const auto [kind, size, lanes] = type;
  const bool is_number = kind > element_kind::raw && kind < element_kind::structure;
  const bool is_known = is_number ? (lanes == 3 || (std::has_single_bit(lanes) && lanes <= 16)) &&
                                        std::has_single_bit(size) && type.scalar().size >= 1 &&
                                        type.scalar().size <= 8
                                  : kind != element_kind::unknown && lanes == 1 && size >= 1 &&
                                        size <= (kind == element_kind::raw ? 1 : max_struct_size);
  if (kind == element_kind::brain_float ? !is_narrow(type) : !is_known)
    malformed("an element type is unknown");
}

bool is_integer(const element_type& type) {
  return type.lanes == 1 &&
         (type.kind == element_kind::signed_integer || type.kind == element_kind::unsigned_integer);
}

void fields(writer& f, const parameter_info& x) {
  parameter_fields(f, x);
}

void fields(reader& f, parameter_info& x) {
  parameter_fields(f, x);
  if (!is_parameter_type(x.type))
    malformed("a parameter's type is unknown");
}

void fields(writer& f, const expr::script& x) {
  f(to_string(x));
}

void fields(reader& f, expr::script& x) {
  std::string text;
  f(text);
  x = lang::parse(text);
}

void fields(writer& f, const rule& x) {
  f(x.constant, x.function != nullptr);
}

void fields(reader& f, rule& x) {
  bool is_computed = false;
  f(x.constant, is_computed);
  if (is_computed)
    x = computed_rule();
}

void fields(writer& f, const role& x) {
  plain_fields(f, x);
  if (is_fixed_value(x))
    f.append(x.value.host.data, x.value.host.bytes);
}

void fields(reader& f, role& x) {
  plain_fields(f, x);
  check_role_fields(x);
  if (is_fixed_value(x))
    x.value = take_number(f, x.type);
}

void fields(writer& f, const script_role& x) {
  script_role_fields(f, x);
  if (is_fixed_value(x))
    f.append(x.value.host.data, x.value.host.bytes);
}

void fields(reader& f, script_role& x) {
  script_role_fields(f, x);
  check_role_fields(x);
  if (is_fixed_value(x))
    x.value = take_number(f, x.form.type);
}

} // namespace compute::detail::wire
