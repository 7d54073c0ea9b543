#include "run/run_parameters.hpp"

#include "command.hpp"

#include "engine/engine.hpp"
#include "programs/snapshot.hpp"
#include "programs/type_probe.hpp"

#include <fmt/core.h>

namespace compute::cli {

namespace {

void find_numbers(std::span<run_parameter> parameters, const detail::built_program& built) {
  std::set<std::string> names;
  for (const auto& next : parameters)
    if (next.type.kind == element_kind::structure)
      names.insert(next.type_name);
  if (names.empty())
    return;
  const auto input = built.text->lay_out();
  auto types = detail::probe_types(names, built.owner->open().context(), input.text, input.flags);
  for (auto& next : parameters) {
    if (const auto numbers = types[next.type_name].numbers; numbers.kind != element_kind::unknown) {
      next.group = next.type.size / numbers.size;
      next.type = numbers;
    }
  }
}

std::map<std::string, pixel_use> chosen_uses(std::span<const run_parameter> parameters,
                                             const std::vector<std::string>& choices) {
  constexpr std::array<std::string_view, 3> names{"float", "uint", "int"};
  std::map<std::string, pixel_use> uses;
  for (const auto& choice : choices) {
    const auto equals = choice.find('=');
    const auto name = choice.substr(0, equals);
    const auto* const use = std::ranges::find(names, choice.substr(equals + 1));
    if (equals == std::string::npos || use == names.end())
      throw usage_error{fmt::format("--image takes NAME=float, uint or int, and not '{}'", choice)};
    if (std::ranges::none_of(parameters, [&](auto& x) { return x.name == name && takes_image(x); }))
      throw usage_error{fmt::format("--image: the kernel has no image '{}'", name)};
    uses[name] = static_cast<pixel_use>(use - names.begin());
  }
  return uses;
}

} // namespace

std::vector<run_parameter> parameters_of(const program& built, const kernel_info& kernel,
                                         const std::vector<std::string>& choices) {
  const auto& compiled = *detail::access::state(built);
  std::vector<run_parameter> parameters;
  parameters.reserve(kernel.parameters.size());
  for (const auto& next : kernel.parameters)
    parameters.push_back({next});
  find_numbers(parameters, compiled);
  const auto chosen = chosen_uses(parameters, choices);
  std::optional<pixel_uses> calls;
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    auto& next = parameters[i];
    if (!takes_image(next))
      continue;
    const auto given = chosen.find(next.name);
    const auto use = given != chosen.end()
                         ? given->second
                         : (calls ? *calls : calls.emplace(compiled)).of(kernel.name, i);
    if (!use)
      throw usage_error{
          fmt::format("the source does not show whether the pixels of '{0}' are floats "
                      "or integers: add --image {0}=float, uint or int",
                      next.name)};
    next.use = *use;
  }
  return parameters;
}

} // namespace compute::cli
