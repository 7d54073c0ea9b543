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

task scan_task(operation op, const scan_options& options, const algorithm_description& description,
               std::shared_ptr<message_adapter> typed);

task filter_task(std::string condition, const algorithm_description& description,
                 std::shared_ptr<message_adapter> typed);

} // namespace detail

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_scan(const operation& op, const Options&... options) const {
  const auto typed = detail::adapter_for<detail::message_type<Y>, detail::message_type<X>>();
  return run_spawn(typed, detail::scan_task(op, detail::own_option<scan_options>(options...),
                                            detail::describe_arrays<X, Y, scan_options>(options...),
                                            typed));
}

template <template <class> class Result>
template <class X, class Y, class... Options>
auto basic_manager<Result>::spawn_filter(const std::string& condition,
                                         const Options&... options) const {
  detail::require_same_numbers<X, Y>();
  const auto typed = detail::adapter_for<detail::message_type<Y>, detail::message_type<X>>();
  return run_spawn(
      typed, detail::filter_task(condition, detail::describe_arrays<X, Y>(options...), typed));
}

} // namespace compute
