#pragma once

// The code that the manual shows, one file for each topic. A test keeps the two equal. Like the
// manual, it leaves out the checks of `caf::expected`.

#include <compute/cluster.hpp>
#include <compute/std_vectors.hpp>

#include <caf/all.hpp>

#include <fmt/ranges.h>

namespace manual {

using namespace compute;

inline constexpr auto code = R"(
  kernel void scale(global float* x, float factor) { x[get_global_id(0)] *= factor; }
  kernel void add(global const int* x, global const int* y, global int* sum) {
    sum[get_global_id(0)] = x[get_global_id(0)] + y[get_global_id(0)];
  }
  kernel void sum_pairs(global const int* x, global int* sum) {
    sum[get_global_id(0)] = x[2 * get_global_id(0)] + x[2 * get_global_id(0) + 1];
  }
  kernel void negate(global int* x) { x[get_global_id(0)] *= -1; }
)";

/// Sends a request, and waits for its result.
template <class Reply, class Handle, class... Ts>
Reply ask(caf::scoped_actor& self, const Handle& receiver, Ts... values) {
  Reply reply{};
  self->request(receiver, caf::infinite, std::move(values)...)
      .receive(
          [&](Reply& result) { reply = std::move(result); },
          [](const caf::error& error) { throw std::runtime_error{compute::to_string(error)}; });
  return reply;
}

void register_own_types();

void kernels(const manager& mgr, caf::scoped_actor& self);
void memory(const manager& mgr, caf::scoped_actor& self);
void tensors(const manager& mgr, caf::scoped_actor& self);
void streams(const manager& mgr, caf::scoped_actor& self);
void expressions(const manager& mgr, caf::scoped_actor& self);
void scripts(const manager& mgr, caf::scoped_actor& self);
void algorithms(const manager& mgr, caf::scoped_actor& self);
void sharing(const manager& mgr, caf::scoped_actor& self);
void cluster(const manager& mgr, caf::scoped_actor& self, const std::string& address);

} // namespace manual
