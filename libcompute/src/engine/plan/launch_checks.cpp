#include "engine/plan/launch_checks.hpp"

#include "engine/engine.hpp"
#include "values/checked.hpp"

#include <fmt/core.h>

namespace compute::detail {

namespace {

template <class... Args>
[[noreturn]] void refuse_range(fmt::format_string<Args...> text, Args&&... args) {
  throw failure{errc::invalid_range, fmt::format(text, std::forward<Args>(args)...)};
}

void apply_required_size(const dims& required, nd_range& range) {
  if (range.local.empty()) {
    range.local = range.global;
    for (std::size_t i = 0; i < range.local.size(); ++i)
      range.local[i] = required[i];
  }
  for (std::size_t i = 0; i < 3; ++i)
    if (range.local.value_or(i, 1) != required[i])
      refuse_range("the kernel requires the local size {}, not {}", to_string(required),
                   to_string(range.local));
}

void check_group_size(const kernel_object& kernel, const dims& local) {
  const auto& owner = *kernel.program->owner;
  const auto& info = owner.info();
  for (std::size_t i = 0; i < local.size(); ++i) {
    if (local[i] == 0)
      refuse_range("the local size {} has a zero", to_string(local));
    if (local[i] > info.max_local_size[i])
      refuse_range("the local size {} is too large: the device allows {}", to_string(local),
                   to_string(info.max_local_size));
  }
  const auto limit =
      owner.quirks().understates_group_size ? info.max_group_size : kernel.info.max_group_size;
  if (checked_product(local) > limit)
    refuse_range("the local size {} is too large: a work group has at most {} items",
                 to_string(local), limit);
}

} // namespace

nd_range fit_range(const kernel_object& kernel, nd_range range) {
  const auto dimensions = range.global.size();
  if (dimensions == 0)
    refuse_range("the range has no global size");
  for (const auto& [name, values] :
       {std::pair{"local size", range.local}, {"offset", range.offset}})
    if (!values.empty() && values.size() != dimensions)
      refuse_range("the {} {} and the global size {} differ in dimensions", name, to_string(values),
                   to_string(range.global));
  if (!kernel.info.required_local_size.empty())
    apply_required_size(kernel.info.required_local_size, range);
  check_group_size(kernel, range.local);
  try {
    for (std::size_t i = 0; i < dimensions; ++i) {
      if (range.round_up)
        range.global[i] = round_up(range.global[i], range.local.value_or(i, 1));
      checked_add(range.global[i], range.offset.value_or(i, 0));
    }
    if (checked_product(range.global) == 0)
      return range;
  } catch (const failure& error) {
    refuse_range("the range {} is too large: {}", to_string(range.global), error.what());
  }
  for (std::size_t i = 0; i < range.local.size(); ++i)
    if (range.global[i] % range.local[i] != 0)
      refuse_range("the local size {} does not divide the global size {}", to_string(range.local),
                   to_string(range.global));
  return range;
}

void check_arguments(const kernel_object& kernel, std::span<const argument> arguments) {
  const auto& info = kernel.program->owner->info();
  const auto& parameters = kernel.info.parameters;
  auto local_bytes = kernel.info.local_memory;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto& [is, where, written] = arguments[i];
    if (is == argument::kind::local)
      local_bytes = checked_add(local_bytes, where.bytes);
    if (is != argument::kind::memory)
      continue;
    if (parameters[i].kind == parameter_kind::constant_pointer &&
        where.bytes > info.constant_memory)
      throw failure{
          errc::out_of_memory,
          fmt::format("argument '{}' has {} bytes, and the device has {} of constant memory",
                      parameters[i].name, where.bytes, info.constant_memory)};
    for (std::size_t j = 0; j < i; ++j) {
      const auto& other = arguments[j];
      if (other.is == is && (written || other.written) && other.where != where &&
          overlap(other.where, where))
        throw failure{errc::invalid_argument,
                      fmt::format("arguments '{}' and '{}' overlap in part, and one may be written",
                                  parameters[j].name, parameters[i].name)};
    }
  }
  if (local_bytes > info.local_memory)
    throw failure{errc::out_of_memory,
                  fmt::format("a work group needs {} bytes of local memory, and the device has {}",
                              local_bytes, info.local_memory)};
}

} // namespace compute::detail
