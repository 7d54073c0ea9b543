#pragma once

#include "terminal/arguments.hpp"

#include <compute/all.hpp>
#include <compute/ask.hpp>
#include <compute/std_vectors.hpp>

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>

/// The start-up and the error handling that the examples share.
namespace example {

/// Returns the value, or throws the error's text.
template <class T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): moved from, unless T is void
T checked(caf::expected<T> result) {
  if (!result)
    throw std::runtime_error{compute::to_string(result.error())};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}

template <class T>
T checked(compute::pending<T> result) {
  return checked(result.get());
}

/// An actor system and its manager.
struct environment {
  /// A `memory_limit` other than zero makes the devices seem that small.
  explicit environment(std::int64_t memory_limit = 0) : system{configured(memory_limit)} {}

  caf::actor_system_config& configured(std::int64_t memory_limit) {
    compute::setup(config);
    return config.set("compute.memory-limit", memory_limit);
  }

  caf::actor_system_config config;
  caf::actor_system system;
  compute::manager manager{system};
};

} // namespace example
