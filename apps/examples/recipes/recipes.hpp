#pragma once

#include <compute/all.hpp>
#include <compute/arrays.hpp>
#include <compute/ask.hpp>
#include <compute/std_vectors.hpp>

#include <caf/all.hpp>

#include <fmt/ranges.h>

using namespace compute;

using floats = std::vector<float>;
using rows = tensor<float>;

// NOLINTBEGIN(performance-unnecessary-value-param)
template <class T>
T must(caf::expected<T> result) {
  if (!result)
    throw std::runtime_error{compute::to_string(result.error())};
  if constexpr (!std::is_void_v<T>)
    return std::move(*result);
}
// NOLINTEND(performance-unnecessary-value-param)

void serve_a_model(caf::actor_system& system, const manager& mgr);
void solve(caf::actor_system& system, const manager& mgr);
void find_neighbours(caf::actor_system& system, const manager& mgr);
void run_a_kernel(caf::actor_system& system, const manager& mgr);
void process_in_chunks(caf::actor_system& system, const manager& mgr);
void stay_responsive(caf::actor_system& system, const manager& mgr);
