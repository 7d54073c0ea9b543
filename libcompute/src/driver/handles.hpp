#pragma once

#include <cstdint>
#include <memory>

// OpenCL's opaque types. Declaring them keeps its headers out of the other layers.
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_event;
struct _cl_kernel;
struct _cl_mem;
struct _cl_platform_id;
struct _cl_program;
struct _cl_sampler;

namespace compute::driver {

struct release {
  void operator()(_cl_command_queue* object) const noexcept;
  void operator()(_cl_context* object) const noexcept;
  void operator()(_cl_event* object) const noexcept;
  void operator()(_cl_kernel* object) const noexcept;
  void operator()(_cl_mem* object) const noexcept;
  void operator()(_cl_program* object) const noexcept;
  void operator()(_cl_sampler* object) const noexcept;
};

/// Owns one reference to an OpenCL object.
template <class T>
using handle = std::unique_ptr<T, release>;

using memory = handle<_cl_mem>;
using event = handle<_cl_event>;

/// Counts the releases of memory objects. While it stays the same, no address has been used again.
std::uint64_t memory_generation() noexcept;

/// A buffer or image that someone else owns.
using memory_ref = _cl_mem*;

} // namespace compute::driver
