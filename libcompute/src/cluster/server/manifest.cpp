#include "cluster/server/manifest.hpp"

#include "cluster/wire/orders.hpp"
#include "language/parser.hpp"
#include "language/routine/interpreter.hpp"

#include <fmt/core.h>

#include <cmath>

namespace compute::detail {

namespace {

/// Up to here, a `double` holds every integer.
constexpr double exact_limit = 9007199254740992.0;

/// In the order of `role_kind`. A sampler is the only thing that is always fixed.
constexpr std::array role_names{"in",      "out",     "in_out", "scalar",
                                "sampler", "scratch", "local",  "element_count"};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> text, Args&&... args) {
  throw failure{errc::signature_mismatch, fmt::format(text, std::forward<Args>(args)...)};
}

template <class... Args>
[[noreturn]] void forbid(fmt::format_string<Args...> text, Args&&... args) {
  throw failure{errc::not_permitted,
                "its manifest " + fmt::format(text, std::forward<Args>(args)...)};
}

bool is_variable(const parameter_info& parameter) {
  const auto& type = parameter.type;
  return parameter.kind == parameter_kind::value && type.lanes == 1 &&
         (type.kind == element_kind::signed_integer ||
          type.kind == element_kind::unsigned_integer ||
          (type.kind == element_kind::floating_point && type.size >= 4));
}

std::size_t image_dimensions(const parameter_info& parameter) {
  return parameter.kind == parameter_kind::image_2d   ? 2
         : parameter.kind == parameter_kind::image_3d ? 3
                                                      : 0;
}

bool can_serve(role_kind kind, const parameter_info& parameter) {
  switch (parameter.kind) {
  case parameter_kind::value:
    return kind == role_kind::scalar ||
           (kind == role_kind::count && wire::is_integer(parameter.type));
  case parameter_kind::sampler:
    return kind == role_kind::fixed;
  case parameter_kind::local_pointer:
    return kind == role_kind::local;
  case parameter_kind::other:
    return false;
  default:
    return kind <= role_kind::in_out ||
           (kind == role_kind::scratch && image_dimensions(parameter) == 0);
  }
}

/// Reads a number as the kernel will.
double read_number(const parameter_info& parameter, const std::byte* data) {
  const auto& type = parameter.type;
  std::uint64_t bits = 0;
  std::memcpy(&bits, data, type.size);
  if (type.kind == element_kind::floating_point)
    return type.size == 8 ? std::bit_cast<double>(bits)
                          : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  const auto unused = 64 - 8 * type.size;
  return type.kind == element_kind::unsigned_integer
             ? static_cast<double>(bits)
             : static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
}

void check_bounds(const char* what, const dims& given, const size_bounds& allowed) {
  for (std::size_t i = 0; i < allowed.size(); ++i)
    if (const auto [least, most] = allowed[i]; given[i] < least || given[i] > most)
      forbid("allows {} from {} to {} in dimension {}, and not {}", what, least, most, i, given[i]);
}

double value_of(const lang::routine& code, const std::vector<double>& variables) {
  std::vector<lang::bound_value> bound;
  bound.reserve(variables.size());
  for (const auto& value : variables)
    bound.push_back({expr::type::float64, std::as_bytes(std::span{&value, 1})});
  double result = 0;
  lang::interpreter{code, std::move(bound)}.run({}, reinterpret_cast<std::byte*>(&result), 1);
  return result;
}

} // namespace

manifest::manifest(manifest_text text, const kernel_info& kernel)
    : text_{std::move(text)}, parameters_{kernel.parameters}, variables_{.result =
                                                                             expr::type::float64} {
  const auto dimensions = text_.global.size();
  if (dimensions == 0 || dimensions > 3)
    reject("the range needs bounds for 1 to 3 dimensions");
  if (text_.independent && (dimensions > 1 || !text_.offset.empty()))
    reject("an independent kernel needs a range of one dimension, without an offset");
  for (const auto& [name, bounds] :
       {std::pair{"global", text_.global}, {"local", text_.local}, {"offset", text_.offset}}) {
    if (!bounds.empty() && bounds.size() != dimensions)
      reject("'{}' has {} dimensions, and 'global' has {}", name, bounds.size(), dimensions);
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      if (bounds[i][0] > bounds[i][1] || static_cast<double>(bounds[i][1]) >= exact_limit)
        reject("the bounds of '{}' must be in order, and below 2^53", name);
      variables_.bindings.push_back({fmt::format("{}_{}", name, i)});
    }
  }
  for (auto& next : parameters_) {
    // PoCL renames whatever has the name of a built-in function, such as `step` or `length`.
    if (next.name.starts_with("_cl_"))
      next.name.erase(0, 4);
    auto& known = variables_.bindings;
    if (std::any_of(known.begin(), known.end(), [&](auto& x) { return x.name == next.name; }))
      reject("the parameter '{}' has the name of a size of the range", next.name);
    if (is_variable(next))
      known.push_back({next.name});
  }
  if (text_.parameters.size() != parameters_.size())
    reject("it declares {} parameters for {}", text_.parameters.size(), to_string(kernel));
  for (std::size_t i = 0; i < parameters_.size(); ++i)
    add_parameter(text_.parameters[i], parameters_[i]);
  for (const auto& condition : text_.conditions)
    conditions_.push_back(compile(condition));
}

manifest::formula manifest::compile(const std::string& text) const {
  try {
    return {text, lang::lower(lang::parse(text), variables_)};
  } catch (const failure& error) {
    throw error.within(fmt::format("in '{}'", text));
  }
}

void manifest::add_parameter(const manifest_text::parameter& declared,
                             const parameter_info& actual) {
  if (declared.name != actual.name)
    reject("it declares '{}' where the kernel has '{}'", declared.name, to_string(actual));
  const auto* const named = std::find(role_names.begin(), role_names.end(), declared.role);
  const auto kind = static_cast<role_kind>(named - role_names.begin());
  if (named == role_names.end() || !can_serve(kind, actual))
    reject("'{}' is no role for '{}'", declared.role, to_string(actual));
  const auto dimensions = image_dimensions(actual);
  if (dimensions == 0 && kind != role_kind::fixed && actual.type.size == 0 &&
      actual.type.kind != element_kind::raw)
    reject("the size of the type of '{}' is unknown", to_string(actual));
  const bool by_value =
      kind == role_kind::scalar || kind == role_kind::fixed || kind == role_kind::count;
  if (const auto wanted = by_value ? 0 : std::max<std::size_t>(dimensions, 1);
      declared.least.size() != wanted)
    reject("'{}' needs {}", actual.name,
           by_value          ? "no length"
           : dimensions == 0 ? "one length"
                             : "a length for each dimension of the image");
  kinds_.push_back(kind);
  auto& formulas = least_.emplace_back();
  for (const auto& text : declared.least)
    formulas.push_back(compile(text));
}

void manifest::check_kernel(const kernel_info& kernel) const {
  const auto is_same = [](const parameter_info& x, const parameter_info& y) {
    return x.kind == y.kind && x.type == y.type;
  };
  if (!std::equal(parameters_.begin(), parameters_.end(), kernel.parameters.begin(),
                  kernel.parameters.end(), is_same))
    forbid("does not hold on this device, where it is {}", to_string(kernel));
}

void manifest::check_roles(std::span<const role> roles) const {
  for (std::size_t i = 0; i < roles.size(); ++i) {
    const auto& next = roles[i];
    const auto kind = kinds_.at(i);
    const bool stands_in =
        next.kind == role_kind::fixed &&
        (next.request.resident ? kind == role_kind::in || kind == role_kind::in_out
                               : kind == role_kind::scalar);
    if (next.kind != kind && !stands_in)
      forbid("gives '{}' the role {}", parameters_[i].name, text_.parameters[i].role);
    if (next.sampling && next.sampling->address == address_mode::none)
      forbid("needs a sampler for '{}' that keeps reads within the image", parameters_[i].name);
  }
}

std::vector<double> manifest::values_of(const nd_range& range,
                                        std::span<const given> arguments) const {
  std::vector<double> values;
  for (const auto& [sizes, bounds] : {std::pair{&range.global, &text_.global},
                                      {&range.local, &text_.local},
                                      {&range.offset, &text_.offset}})
    for (std::size_t i = 0; i < bounds->size(); ++i)
      values.push_back(static_cast<double>((*sizes)[i]));
  for (std::size_t i = 0; i < parameters_.size(); ++i)
    if (is_variable(parameters_[i]))
      values.push_back(read_number(parameters_[i], arguments[i].data));
  return values;
}

void manifest::check_request(const nd_range& range, std::span<const given> arguments) const {
  if (range.global.size() != text_.global.size())
    forbid("allows a range of {} dimensions, and not {}", text_.global.size(), range.global.size());
  if (!text_.local.empty() && range.local.empty())
    forbid("needs a local size");
  check_bounds("a global size", range.global, text_.global);
  check_bounds("a local size", range.local, text_.local);
  check_bounds("an offset", range.offset, text_.offset.empty() ? size_bounds(3) : text_.offset);
  for (std::size_t i = 0; i < parameters_.size(); ++i)
    if (parameters_[i].kind == parameter_kind::value &&
        arguments[i].bytes != parameters_[i].type.size)
      forbid("needs {} bytes for '{}'", parameters_[i].type.size, parameters_[i].name);
  const auto values = values_of(range, arguments);
  const auto evaluate = [&](const formula& next) {
    // A 64-bit integer may have been rounded on its way into a double.
    for (const auto& used : next.code.variables)
      if (used.bound_to && !(std::abs(values[*used.bound_to]) < exact_limit))
        forbid("needs '{}' to be a number below 2^53", used.name);
    return value_of(next.code, values);
  };
  for (const auto& condition : conditions_)
    if (const auto truth = evaluate(condition); truth == 0 || std::isnan(truth))
      forbid("requires {}", condition.text);
  for (std::size_t i = 0; i < parameters_.size(); ++i) {
    for (std::size_t j = 0; j < least_[i].size(); ++j) {
      const auto& parameter = parameters_[i];
      const auto has = image_dimensions(parameter) > 0
                           ? arguments[i].image_size[j]
                           : arguments[i].bytes / std::max<std::size_t>(parameter.type.size, 1);
      // A negative length is the sign of a number that the kernel would take as huge.
      if (const auto least = evaluate(least_[i][j]);
          !(least >= 0 && least <= static_cast<double>(has)))
        forbid("needs a length of {} = {} for '{}', which has {}", least_[i][j].text, least,
               parameter.name, has);
    }
  }
}

} // namespace compute::detail
