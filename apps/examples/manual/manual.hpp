#pragma once

// The code that the manual shows, one file for each topic. A test keeps the two equal. Like the
// manual, it leaves out the checks of `caf::expected`.

#include <compute/ask.hpp>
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

void register_own_types();

void kernels(const manager& mgr, caf::scoped_actor& self);
void memory(const manager& mgr, caf::scoped_actor& self);
void asking(const manager& mgr, caf::scoped_actor& self);
void caf_publish(const manager& mgr, caf::actor_system& system);
void tensors(const manager& mgr);
void streams(const manager& mgr, caf::scoped_actor& self);
void expressions(const manager& mgr);
void scripts(const manager& mgr);
void algorithms(const manager& mgr);
void sharing(const manager& mgr);
void cluster(const manager& mgr, const std::string& address);

} // namespace manual
