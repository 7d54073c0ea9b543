#pragma once

#include "bench.hpp"

#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <CL/opencl.hpp>

#include "compute/native.hpp"

namespace compute::bench {

/// What hand-written baselines run on: the manager's device and context, and a queue of their own.
/// Sharing the context spares a GPU the switches between two.
struct opencl {
  explicit opencl(const run& on) : opencl{value_of(native::context_of(on.mgr))} {}

  explicit opencl(const native::context& shared)
      : device{shared.device, true}, context{shared.handle, true}, queue{context, device} {}

  cl::Program compile(const std::string& source, const char* options = "") const {
    cl::Program program{context, source};
    program.build({device}, options);
    return program;
  }

  cl::Kernel build(const std::string& source, const char* kernel, const char* options = "") const {
    return {compile(source, options), kernel};
  }

  cl::Device device;
  cl::Context context;
  cl::CommandQueue queue;
};

} // namespace compute::bench
