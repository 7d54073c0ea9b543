#include "faulty_driver.hpp"

#define CL_TARGET_OPENCL_VERSION 120
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include <atomic>
#include <mutex>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>

#include <dlfcn.h>

namespace test::faulty_driver {

namespace {

struct fault_plan {
  std::mutex mutex;
  /// Each counts down to the one that fails. Zero is none.
  std::size_t calls_left = 0;
  std::size_t events_left = 0;
  cl_int status = CL_SUCCESS;
  std::string failed;
  std::set<void*> failed_events;
  std::set<void*> queues;
  std::set<void*> lost_queues;
  void* last_writer = nullptr;
  bool refuses_contexts = false;
  std::atomic<bool> disguised{false};
  std::atomic<std::ptrdiff_t> references{0};
};

fault_plan& planned() {
  static fault_plan plan;
  return plan;
}

template <class First>
cl_int status_for(std::string_view name, First first) {
  auto& plan = planned();
  const std::lock_guard lock{plan.mutex};
  if constexpr (std::is_same_v<First, cl_command_queue>) {
    if (plan.lost_queues.contains(first))
      return CL_INVALID_COMMAND_QUEUE;
    if (name == "clEnqueueWriteBuffer")
      plan.last_writer = first;
  }
  if (plan.refuses_contexts && name == "clCreateContext")
    return CL_DEVICE_NOT_AVAILABLE;
  if (plan.calls_left == 0 || --plan.calls_left > 0)
    return CL_SUCCESS;
  plan.failed = name;
  return plan.status;
}

void note_event(std::string_view name, cl_event command) {
  auto& plan = planned();
  ++plan.references;
  const std::lock_guard lock{plan.mutex};
  plan.failed_events.erase(command);
  if (plan.events_left > 0 && --plan.events_left == 0) {
    plan.failed = name;
    plan.failed_events.insert(command);
  }
}

template <class Object>
void note_object(Object object) {
  auto& plan = planned();
  plan.references += object != nullptr ? 1 : 0;
  const std::lock_guard lock{plan.mutex};
  if (std::is_same_v<Object, cl_command_queue>) {
    plan.queues.insert(object);
    plan.lost_queues.erase(object);
  }
}

bool has_failed(cl_event command) {
  const std::lock_guard lock{planned().mutex};
  return planned().failed_events.contains(command);
}

/// Fails a call if that is planned, and else passes it to the loader and counts what it creates.
template <class Result, class... Args>
Result forward(Result (*)(Args...), const char* name, std::type_identity_t<Args>... args) {
  const auto real = reinterpret_cast<Result (*)(Args...)>(::dlsym(RTLD_NEXT, name));
  const std::tuple all{args...};
  const std::string_view call{name};
  auto last = std::get<sizeof...(Args) - 1>(all);
  // Giving up a reference has no failure that a caller could handle.
  const bool may_fail = !call.starts_with("clRelease");
  const auto status = may_fail ? status_for(call, std::get<0>(all)) : CL_SUCCESS;
  if constexpr (std::is_pointer_v<Result>) {
    if (status != CL_SUCCESS) {
      *last = status;
      return nullptr;
    }
    auto* const object = real(args...);
    if (call.starts_with("clCreate"))
      note_object(object);
    return object;
  } else {
    const auto result = status != CL_SUCCESS ? status : real(args...);
    if (result != CL_SUCCESS)
      return result;
    if constexpr (std::is_same_v<decltype(last), cl_event*>) {
      if (last != nullptr)
        note_event(call, *last);
    }
    planned().references += call.starts_with("clRetain")    ? 1
                            : call.starts_with("clRelease") ? -1
                                                            : 0;
    return result;
  }
}

template <std::size_t Index, class Result, class... Args>
std::tuple_element_t<Index, std::tuple<Args...>> parameter_of(Result (*)(Args...));

template <class Result, class... Args>
Result result_of(Result (*)(Args...));

} // namespace

void fail_call(std::size_t number, int status) {
  const std::lock_guard lock{planned().mutex};
  planned().calls_left = number;
  planned().status = status;
}

void fail_event(std::size_t number) {
  const std::lock_guard lock{planned().mutex};
  planned().events_left = number;
}

void lose_contexts(bool for_good) {
  const std::lock_guard lock{planned().mutex};
  planned().lost_queues = planned().queues;
  planned().refuses_contexts = for_good;
}

void lose_queue_of_last_write() {
  const std::lock_guard lock{planned().mutex};
  planned().lost_queues.insert(planned().last_writer);
}

void disguise(bool on) {
  planned().disguised = on;
}

std::string repair() {
  auto& plan = planned();
  const std::lock_guard lock{plan.mutex};
  plan.calls_left = plan.events_left = 0;
  plan.lost_queues.clear();
  plan.refuses_contexts = false;
  return std::exchange(plan.failed, {});
}

std::ptrdiff_t references() {
  return planned().references;
}

} // namespace test::faulty_driver

using test::faulty_driver::forward;
using test::faulty_driver::parameter_of;
using test::faulty_driver::result_of;

// Each function is defined from its declaration's types and the number of its parameters.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#define TYPED(f, i) decltype(parameter_of<i>(f)) p##i
#define NAMED(f, i) p##i
#define LIST_1(M, f) M(f, 0)
#define LIST_2(M, f) LIST_1(M, f), M(f, 1)
#define LIST_3(M, f) LIST_2(M, f), M(f, 2)
#define LIST_4(M, f) LIST_3(M, f), M(f, 3)
#define LIST_5(M, f) LIST_4(M, f), M(f, 4)
#define LIST_6(M, f) LIST_5(M, f), M(f, 5)
#define LIST_7(M, f) LIST_6(M, f), M(f, 6)
#define LIST_8(M, f) LIST_7(M, f), M(f, 7)
#define LIST_9(M, f) LIST_8(M, f), M(f, 8)
#define LIST_10(M, f) LIST_9(M, f), M(f, 9)
#define LIST_13(M, f) LIST_10(M, f), M(f, 10), M(f, 11), M(f, 12)
#define INTERPOSE(f, count)                                                                        \
  decltype(result_of(f)) f(LIST_##count(TYPED, f)) {                                               \
    return forward(f, #f, LIST_##count(NAMED, f));                                                 \
  }

INTERPOSE(clBuildProgram, 6)
INTERPOSE(clCreateBuffer, 5)
INTERPOSE(clCreateCommandQueue, 4)
INTERPOSE(clCreateContext, 6)
INTERPOSE(clCreateImage, 6)
INTERPOSE(clCreateKernel, 3)
INTERPOSE(clCreateProgramWithBinary, 7)
INTERPOSE(clCreateProgramWithSource, 5)
INTERPOSE(clCreateSampler, 5)
INTERPOSE(clCreateSubBuffer, 5)
INTERPOSE(clEnqueueCopyBuffer, 9)
INTERPOSE(clEnqueueCopyBufferRect, 13)
INTERPOSE(clEnqueueCopyBufferToImage, 9)
INTERPOSE(clEnqueueCopyImage, 9)
INTERPOSE(clEnqueueCopyImageToBuffer, 9)
INTERPOSE(clEnqueueFillBuffer, 9)
INTERPOSE(clEnqueueMapBuffer, 10)
INTERPOSE(clEnqueueMarkerWithWaitList, 4)
INTERPOSE(clEnqueueMigrateMemObjects, 7)
INTERPOSE(clEnqueueNDRangeKernel, 9)
INTERPOSE(clEnqueueReadBuffer, 9)
INTERPOSE(clEnqueueWriteBuffer, 9)
INTERPOSE(clFlush, 1)
INTERPOSE(clGetKernelArgInfo, 6)
INTERPOSE(clGetKernelInfo, 5)
INTERPOSE(clGetKernelWorkGroupInfo, 6)
INTERPOSE(clGetProgramBuildInfo, 6)
INTERPOSE(clGetProgramInfo, 5)
INTERPOSE(clGetSupportedImageFormats, 6)
INTERPOSE(clReleaseCommandQueue, 1)
INTERPOSE(clReleaseContext, 1)
INTERPOSE(clReleaseEvent, 1)
INTERPOSE(clReleaseKernel, 1)
INTERPOSE(clReleaseMemObject, 1)
INTERPOSE(clReleaseProgram, 1)
INTERPOSE(clReleaseSampler, 1)
INTERPOSE(clRetainContext, 1)
INTERPOSE(clRetainEvent, 1)
INTERPOSE(clRetainMemObject, 1)
INTERPOSE(clSetKernelArg, 4)
INTERPOSE(clWaitForEvents, 2)

cl_int clCreateKernelsInProgram(cl_program program, cl_uint room, cl_kernel* kernels,
                                cl_uint* count) {
  const auto status = forward(clCreateKernelsInProgram, __func__, program, room, kernels, count);
  test::faulty_driver::planned().references += status == CL_SUCCESS ? room : 0;
  return status;
}

cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, std::size_t size,
                         void* value, std::size_t* written) {
  const auto status = forward(clGetPlatformInfo, __func__, platform, name, size, value, written);
  if (status == CL_SUCCESS && name == CL_PLATFORM_NAME && value != nullptr &&
      test::faulty_driver::planned().disguised)
    *static_cast<char*>(value) = '?';
  return status;
}

cl_int clGetEventInfo(cl_event command, cl_event_info name, std::size_t size, void* value,
                      std::size_t* written) {
  const auto status = forward(clGetEventInfo, __func__, command, name, size, value, written);
  auto* const state = static_cast<cl_int*>(value);
  if (status == CL_SUCCESS && name == CL_EVENT_COMMAND_EXECUTION_STATUS && *state == CL_COMPLETE &&
      test::faulty_driver::has_failed(command))
    *state = CL_OUT_OF_RESOURCES;
  return status;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

// NVIDIA's buffers in host memory come from a function that the loader does not export.
extern "C" void* clGetExtensionFunctionAddressForPlatform(cl_platform_id platform,
                                                          const char* name) {
  using create = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  static std::atomic<create> real;
  auto* const found = reinterpret_cast<decltype(&clGetExtensionFunctionAddressForPlatform)>(
      ::dlsym(RTLD_NEXT, "clGetExtensionFunctionAddressForPlatform"))(platform, name);
  if (found == nullptr || std::string_view{name} != "clCreateBufferNV")
    return found;
  real = reinterpret_cast<create>(found);
  const create counted = [](auto... args) {
    auto* const object = real.load()(args...);
    test::faulty_driver::note_object(object);
    return object;
  };
  return reinterpret_cast<void*>(counted);
}
