#pragma once

// Shares OpenCL objects with other code. It names OpenCL's handle types without its headers.

#include "compute/actors/manager.hpp"

struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
struct _cl_mem;

/// Shares OpenCL objects with other code. Include `<compute/native.hpp>`.
namespace compute::native {

/// A `cl_context` and one of its devices. It holds no reference to either.
struct context {
  _cl_device_id* device = nullptr;
  _cl_context* handle = nullptr;
};

/// Where a lent buffer or image is: a `cl_mem`, and the bytes of it that the handle covers.
struct memory {
  _cl_mem* handle = nullptr;
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

/// Gets the device's in-order queue, and the lent memory in the order given.
using borrower = std::function<void(_cl_command_queue*, std::span<const memory>)>;

} // namespace compute::native

namespace compute::detail {

task context_task(target where);

task adopt_context_task(native::context shared);

task adopt_memory_task(_cl_mem* object, std::size_t element_size, bool is_image, target where);

std::shared_ptr<completion> lend(const std::vector<operand>& lent, native::borrower use);

} // namespace compute::detail

namespace compute::native {

/// Gives the context that the manager uses for a device. It is valid as long as the manager.
template <template <class> class Result>
Result<context> context_of(const basic_manager<Result>& mgr, target where = {}) {
  return detail::run_task<Result, context>(
      *detail::access::state(mgr), detail::context_task(where),
      [](std::any&& found) { return std::any_cast<context>(found); });
}

/// Adds a device that works in the application's context, and gives it for use as a target.
template <template <class> class Result>
Result<device> adopt_context(const basic_manager<Result>& mgr, context shared) {
  return detail::run_task<Result, device>(
      *detail::access::state(mgr), detail::adopt_context_task(shared),
      [](std::any&& added) { return std::any_cast<device>(std::move(added)); });
}

/// Takes a reference to a buffer in the context of `where`. Commands of yours that use it must have
/// finished. Adopt an object once: the order of work is kept for each adoption by itself.
template <element T, template <class> class Result>
Result<buffer<T>> adopt_buffer(const basic_manager<Result>& mgr, _cl_mem* object,
                               target where = {}) {
  return detail::run_task<Result, buffer<T>>(
      *detail::access::state(mgr), detail::adopt_memory_task(object, sizeof(T), false, where),
      detail::from_any<buffer<T>>);
}

/// Does the same for a 2D or 3D image.
template <template <class> class Result>
Result<image> adopt_image(const basic_manager<Result>& mgr, _cl_mem* object, target where = {}) {
  return detail::run_task<Result, image>(*detail::access::state(mgr),
                                         detail::adopt_memory_task(object, 1, true, where),
                                         detail::from_any<image>);
}

/// Calls `use` after the earlier uses of these buffers and images, as work that may change them.
///
/// It runs on the device's thread. It should enqueue its commands on the given queue and return,
/// without waiting for other work of the library. If it throws, the work fails. The result arrives
/// when the commands have finished.
template <class... Handles>
pending<void> lend(const borrower& use, Handles... handles) {
  static_assert(sizeof...(Handles) > 0 && (detail::carrier<Handles>::where.resident && ...),
                "compute::native::lend: it takes one or more buffers or images");
  return {detail::lend({detail::to_operand(std::move(handles))...}, use), nullptr};
}

} // namespace compute::native
