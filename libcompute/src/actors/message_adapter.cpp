#include "compute/actors/message_adapter.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace compute::detail {

namespace {

std::string names_of(const type_list& types) {
  std::string list;
  for (const auto* type : types)
    list += (list.empty() ? "" : ", ") + type_name(*type);
  return '(' + list + ')';
}

bool starts_with(const type_list& types, const type_list& prefix) {
  return prefix.size() <= types.size() &&
         std::equal(prefix.begin(), prefix.end(), types.begin(),
                    [](const auto* x, const auto* y) { return *x == *y; });
}

} // namespace

void message_adapter::add_rule(std::size_t index, rule function) {
  const bool takes_request = starts_with(request_types_, function.parameters);
  if (!takes_request && !starts_with(input_types_, function.parameters))
    throw failure{errc::signature_mismatch,
                  fmt::format("a size or range function takes {}, but the request is {}",
                              names_of(function.parameters), names_of(request_types_))};
  rules_.push_back({index, !takes_request, std::move(function)});
}

failure message_adapter::unexpected(const caf::message& message) const {
  return {errc::unexpected_message,
          fmt::format("it takes {}, and got {}", names_of(request_types_), type_names(message))};
}

void message_adapter::apply_rules(bool to_inputs, const void* const* values,
                                  request_values& result) const {
  if (rules_.empty())
    return;
  const std::lock_guard lock{rules_mutex_};
  for (const auto& [index, takes_inputs, bound] : rules_) {
    if (takes_inputs != to_inputs)
      continue;
    result.computed.resize(std::max(result.computed.size(), index + 1));
    result.computed[index] = bound.function(values);
  }
}

void throw_unregistered(const std::type_info& type) {
  throw failure{errc::not_set_up,
                fmt::format("the message type {} is not registered with CAF: call "
                            "caf::init_global_meta_objects for its type id block before the actor "
                            "system starts",
                            type_name(type))};
}

} // namespace compute::detail
