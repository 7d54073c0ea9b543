#include "driver/opencl.hpp"

#include "compute/values/errc.hpp"
#include "driver/handles.hpp"

#include <fmt/core.h>

#include <atomic>

namespace compute::driver {

namespace {

std::atomic<std::uint64_t> memory_releases{0};

const char* status_name(cl_int status) {
#define COMPUTE_STATUS(name)                                                                       \
  case name:                                                                                       \
    return #name;
  switch (status) {
    COMPUTE_STATUS(CL_DEVICE_NOT_FOUND)
    COMPUTE_STATUS(CL_DEVICE_NOT_AVAILABLE)
    COMPUTE_STATUS(CL_COMPILER_NOT_AVAILABLE)
    COMPUTE_STATUS(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    COMPUTE_STATUS(CL_OUT_OF_RESOURCES)
    COMPUTE_STATUS(CL_OUT_OF_HOST_MEMORY)
    COMPUTE_STATUS(CL_MEM_COPY_OVERLAP)
    COMPUTE_STATUS(CL_IMAGE_FORMAT_NOT_SUPPORTED)
    COMPUTE_STATUS(CL_BUILD_PROGRAM_FAILURE)
    COMPUTE_STATUS(CL_MAP_FAILURE)
    COMPUTE_STATUS(CL_MISALIGNED_SUB_BUFFER_OFFSET)
    COMPUTE_STATUS(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    COMPUTE_STATUS(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
    COMPUTE_STATUS(CL_INVALID_VALUE)
    COMPUTE_STATUS(CL_INVALID_PLATFORM)
    COMPUTE_STATUS(CL_INVALID_DEVICE)
    COMPUTE_STATUS(CL_INVALID_CONTEXT)
    COMPUTE_STATUS(CL_INVALID_COMMAND_QUEUE)
    COMPUTE_STATUS(CL_INVALID_HOST_PTR)
    COMPUTE_STATUS(CL_INVALID_MEM_OBJECT)
    COMPUTE_STATUS(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)
    COMPUTE_STATUS(CL_INVALID_IMAGE_SIZE)
    COMPUTE_STATUS(CL_INVALID_SAMPLER)
    COMPUTE_STATUS(CL_INVALID_BINARY)
    COMPUTE_STATUS(CL_INVALID_BUILD_OPTIONS)
    COMPUTE_STATUS(CL_INVALID_PROGRAM)
    COMPUTE_STATUS(CL_INVALID_PROGRAM_EXECUTABLE)
    COMPUTE_STATUS(CL_INVALID_KERNEL_NAME)
    COMPUTE_STATUS(CL_INVALID_KERNEL)
    COMPUTE_STATUS(CL_INVALID_ARG_INDEX)
    COMPUTE_STATUS(CL_INVALID_ARG_VALUE)
    COMPUTE_STATUS(CL_INVALID_ARG_SIZE)
    COMPUTE_STATUS(CL_INVALID_KERNEL_ARGS)
    COMPUTE_STATUS(CL_INVALID_WORK_DIMENSION)
    COMPUTE_STATUS(CL_INVALID_WORK_GROUP_SIZE)
    COMPUTE_STATUS(CL_INVALID_WORK_ITEM_SIZE)
    COMPUTE_STATUS(CL_INVALID_GLOBAL_OFFSET)
    COMPUTE_STATUS(CL_INVALID_EVENT)
    COMPUTE_STATUS(CL_INVALID_OPERATION)
    COMPUTE_STATUS(CL_INVALID_BUFFER_SIZE)
    COMPUTE_STATUS(CL_INVALID_GLOBAL_WORK_SIZE)
    COMPUTE_STATUS(CL_INVALID_IMAGE_DESCRIPTOR)
  default:
    return "an unlisted status";
  }
#undef COMPUTE_STATUS
}

/// Tells whether a call makes the driver find memory. It may put that off until the first use.
bool allocates(std::string_view call) {
  return call.starts_with("clCreateBuffer") || call == "clCreateImage" ||
         call == "clEnqueueMapBuffer" || call == "clEnqueueMigrateMemObjects";
}

errc category_of(const char* call, cl_int status) {
  switch (status) {
  case CL_OUT_OF_RESOURCES:
    return allocates(call) ? errc::out_of_memory : errc::driver_error;
  case CL_MEM_OBJECT_ALLOCATION_FAILURE:
  case CL_OUT_OF_HOST_MEMORY:
  case CL_INVALID_BUFFER_SIZE:
    return errc::out_of_memory;
  case CL_INVALID_WORK_GROUP_SIZE:
  case CL_INVALID_WORK_ITEM_SIZE:
  case CL_INVALID_GLOBAL_OFFSET:
  case CL_INVALID_GLOBAL_WORK_SIZE:
    return errc::invalid_range;
  default:
    return errc::driver_error;
  }
}

} // namespace

void fail(const char* call, cl_int status) {
  throw detail::failure{category_of(call, status),
                        fmt::format("{} failed with {} ({})", call, status_name(status), status)};
}

void release::operator()(cl_command_queue object) const noexcept {
  clReleaseCommandQueue(object);
}

void release::operator()(cl_context object) const noexcept {
  clReleaseContext(object);
}

void release::operator()(cl_event object) const noexcept {
  clReleaseEvent(object);
}

void release::operator()(cl_kernel object) const noexcept {
  clReleaseKernel(object);
}

std::uint64_t memory_generation() noexcept {
  return memory_releases;
}

void release::operator()(cl_mem object) const noexcept {
  ++memory_releases;
  clReleaseMemObject(object);
}

void release::operator()(cl_program object) const noexcept {
  clReleaseProgram(object);
}

void release::operator()(cl_sampler object) const noexcept {
  clReleaseSampler(object);
}

} // namespace compute::driver
