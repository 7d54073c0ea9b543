#include "actors/kernel/role_checks.hpp"

#include "engine/engine.hpp"

#include <fmt/core.h>

#include <array>

namespace compute::detail {

namespace {

std::string describe(const role& given) {
  static constexpr std::array names{"in",    "out",     "in_out", "scalar",
                                    "fixed", "scratch", "local",  "element_count"};
  const auto what = given.sampling           ? "sampler"
                    : given.request.image    ? "image"
                    : given.request.resident ? "buffer<" + to_string(given.type) + '>'
                                             : to_string(given.type);
  return fmt::format("{}<{}>", names.at(static_cast<std::size_t>(given.kind)), what);
}

bool is_by_value(const role& given) {
  return given.kind == role_kind::scalar || given.kind == role_kind::count ||
         (given.kind == role_kind::fixed && !given.request.resident);
}

/// A driver takes any other value as the address of one of its objects.
bool is_null_pointer(const role& given) {
  const std::span bytes{given.value.host.data, given.value.host.bytes};
  return given.kind == role_kind::fixed && !given.request.resident && !given.sampling &&
         given.type == element_type_of<null_pointer> &&
         std::ranges::equal(bytes, null_pointer{}.bytes);
}

/// Returns why a role cannot serve a parameter, or nothing.
std::string objection(const role& given, const parameter_info& parameter) {
  const bool is_output = given.kind == role_kind::out || given.kind == role_kind::in_out;
  switch (parameter.kind) {
  case parameter_kind::sampler:
    return given.sampling ? "" : "it needs fixed{sampler{...}}";
  case parameter_kind::image_2d:
  case parameter_kind::image_3d:
  case parameter_kind::other:
    if (!image_form_of(parameter))
      return "no role passes this type";
    if (!given.request.image)
      return "it needs an image";
    if (given.kind == role_kind::in && !parameter.readable)
      return "the kernel cannot read it";
    return is_output && !parameter.writable ? "the kernel cannot write it" : "";
  case parameter_kind::value:
    if (!is_by_value(given) || given.sampling)
      return "it is passed by value, so it needs scalar or fixed";
    break;
  case parameter_kind::local_pointer:
    if (given.kind != role_kind::local)
      return "its address space needs the role local";
    break;
  case parameter_kind::global_pointer:
  case parameter_kind::constant_pointer:
    if (is_null_pointer(given))
      return "";
    if (is_by_value(given) || given.request.image || given.kind == role_kind::local)
      return "its address space needs an array in global memory";
    if (given.kind == role_kind::out && !parameter.writable)
      return "the kernel cannot write it";
    break;
  }
  if (matches(given.type, parameter.type, parameter.kind != parameter_kind::value))
    return "";
  return fmt::format("its type on the device is {}", to_string(parameter.type));
}

void check_trimming(std::span<const role> roles, std::size_t index) {
  const auto counter = roles[index].trimmed_by;
  if (!counter)
    return;
  if (*counter < roles.size() && *counter != index) {
    const auto& count = roles[*counter];
    if ((count.kind == role_kind::out || count.kind == role_kind::scratch) &&
        count.type.lanes == 1 &&
        (count.type.kind == element_kind::signed_integer ||
         count.type.kind == element_kind::unsigned_integer))
      return;
  }
  throw failure{errc::signature_mismatch,
                fmt::format("an output is trimmed by parameter {}, which must be another out or "
                            "scratch of integers",
                            *counter)};
}

} // namespace

void check_device_support(const kernel_description& kernel, const device& info) {
  for (const auto& given : kernel.roles) {
    const bool lacks_fp64 = given.type.scalar() == element_type_of<double> && !info.fp64;
    if (lacks_fp64 || (given.request.image && !info.images))
      throw failure{errc::unsupported,
                    fmt::format("kernel '{}' has the role {}, but {}", kernel.name, describe(given),
                                lacks_fp64 ? "the device '" + info.name + "' has no fp64"
                                           : driver::no_images_on(info))};
  }
}

void check_roles(std::span<const role> roles, const kernel_info& kernel) {
  if (roles.size() != kernel.parameters.size())
    throw failure{errc::signature_mismatch,
                  fmt::format("{} roles were given for the {} parameters of {}", roles.size(),
                              kernel.parameters.size(), to_string(kernel))};
  for (std::size_t i = 0; i < roles.size(); ++i) {
    if (const auto reason = objection(roles[i], kernel.parameters[i]); !reason.empty())
      throw failure{errc::signature_mismatch,
                    fmt::format("the role {} does not fit parameter {}, '{}': {}",
                                describe(roles[i]), i, to_string(kernel.parameters[i]), reason)};
    check_trimming(roles, i);
  }
}

void bind_sampler(role& given, kernel_object& kernel) {
  const auto& settings = given.sampling;
  if (!settings)
    return;
  if (settings->address >= address_mode::repeat && !settings->normalized)
    throw failure{errc::invalid_argument, "a sampler that repeats needs normalized coordinates"};
  kernel.samplers.push_back(kernel.program->owner->open().context().make_sampler(*settings));
  given.value = to_operand(reinterpret_cast<std::uintptr_t>(kernel.samplers.back().get()));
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

} // namespace compute::detail
