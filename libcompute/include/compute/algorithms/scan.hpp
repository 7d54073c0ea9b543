#pragma once

#include "compute/algorithms/algorithm.hpp"
#include "compute/algorithms/operation.hpp"

namespace compute {

/// An option of `spawn_scan`.
struct scan_options {
  /// Whether a result leaves out its own element, so that the first is the identity.
  bool exclusive = false;
  /// Whether the results replace the input, which must be of their type. A `buffer` then changes
  /// for every holder, and is the answer.
  bool in_place = false;
};

namespace detail {

inline void add_option(algorithm_spec& to, const scan_options& options) {
  const auto& [exclusive, in_place] = options;
  to.set("exclusive", exclusive);
  to.set("in_place", in_place);
}

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_scan(const operation& op, const Options&... options) const {
  const auto typed =
      detail::adapter_for<detail::message_type<Y>, detail::message_type<X>>(options...);
  auto spec = detail::describe_arrays<X, Y, scan_options>("scan", options...);
  add_option(spec, op);
  return run_spawn(typed, detail::algorithm_task(std::move(spec), typed));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_filter(const std::string& condition,
                                         const Options&... options) const {
  if constexpr (!detail::require_same_numbers<X, Y>()) {
    return spawn_filter<float>(condition);
  } else {
    const auto typed =
        detail::adapter_for<detail::message_type<Y>, detail::message_type<X>>(options...);
    auto spec = detail::describe_arrays<X, Y>("filter", options...);
    if (!condition.empty())
      spec.options.emplace("condition", condition);
    return run_spawn(typed, detail::algorithm_task(std::move(spec), typed));
  }
}

} // namespace compute
