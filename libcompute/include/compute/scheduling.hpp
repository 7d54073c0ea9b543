#pragma once

// How many clients share a device. all.hpp does not include this header, as programs may have their
// own uses for its short names.

#include "compute/actors/manager.hpp"

namespace compute {

/// Says whose work goes first: `low`, `normal` or `high`. Pass one to `spawn` for all requests of
/// an actor, or to `ticket::set_priority` for one request.
using priority = detail::priority_level;

/// An option of `spawn`: `batching{most, wait}` merges up to `most` waiting requests into one
/// launch, also where that changes the last digits. A request waits up to `wait` for others.
using batching = detail::batch_rule;

/// An option of `spawn` for a kernel. It declares that each work item uses only its own elements of
/// the request's arrays, and its ids only to find them. The library may then merge the kernel's
/// requests, run them in slices, and split them over a group.
struct independent {
  friend void declare(detail::kernel_description& kernel, independent) {
    kernel.independent = true;
  }
};

/// A role for an integer parameter that holds the number of work items, as in `if (id < n)`. The
/// library sets it for each launch.
template <std::integral T>
struct element_count : detail::role_base<std::tuple<>, std::tuple<>> {
  element_count() : role_base{{detail::role_kind::count, detail::checked_element<T>()}} {}
};

/// An option of `spawn` that holds an example request. The spawn runs it and drops the answer, so
/// that later requests of the same shapes find all that they need. Give one for each shape.
class warm_up {
public:
  /// Takes the values of the request. Running it changes the buffers that it writes.
  template <class... Values>
  explicit warm_up(Values... values) : request_{caf::make_message(std::move(values)...)} {}

  friend caf::message example_of(const warm_up& option) { return option.request_; }

private:
  caf::message request_;
};

/// What one actor has done since it was spawned. Quantiles are right to within a tenth.
struct actor_statistics {
  /// The quantiles of a time.
  struct quantiles {
    std::chrono::nanoseconds p50{};
    std::chrono::nanoseconds p90{};
    std::chrono::nanoseconds p99{};
    std::chrono::nanoseconds max{};
  };

  /// The requests that it has answered, and how many of them with an error.
  std::uint64_t requests = 0;
  std::uint64_t errors = 0;
  /// The time from a request's arrival to its answer.
  quantiles latency{};
  /// The time that requests waited on this machine before they were handed to a device.
  quantiles waiting{};
  /// The batches that started on this machine's devices, the requests in all of them, and those in
  /// the largest. A request that runs alone is a batch of one.
  std::uint64_t batches = 0;
  std::uint64_t batched_requests = 0;
  std::uint64_t largest_batch = 0;
};

namespace detail {

caf::expected<actor_statistics> statistics_of(const manager_core& core, const caf::actor_addr& who);

} // namespace detail

/// Returns the statistics of one of the manager's actors, as long as that lives.
template <template <class> class Result, class Handle>
caf::expected<actor_statistics> statistics_for(const basic_manager<Result>& mgr,
                                               const Handle& actor) {
  return detail::statistics_of(*detail::access::state(mgr),
                               caf::actor_cast<caf::actor_addr>(actor));
}

/// Does the same for what `spawn` gives, and passes its error on.
template <template <class> class Result, class Handle>
caf::expected<actor_statistics> statistics_for(const basic_manager<Result>& mgr,
                                               const caf::expected<Handle>& actor) {
  return actor ? statistics_for(mgr, *actor) : actor.error();
}

} // namespace compute
