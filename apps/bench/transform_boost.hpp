#pragma once

#include <cstddef>
#include <functional>
#include <string>

struct _cl_command_queue;
struct _cl_mem;

/// Boost.Compute's side of the transform rows. Each function is empty in a build without it.
namespace compute::bench::boost_compute {

/// Returns a function that enqueues `result[i] = formula` of the floats `x[i]` and `y[i]`.
std::function<void()> transform(_cl_command_queue* queue, const std::string& formula, _cl_mem* x,
                                _cl_mem* y, _cl_mem* result, std::size_t count);

std::function<float()> inner_product(_cl_command_queue* queue, _cl_mem* x, _cl_mem* y,
                                     std::size_t count);

} // namespace compute::bench::boost_compute
