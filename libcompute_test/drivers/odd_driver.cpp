// Preloaded into a program, it gives the driver the fault that ODD_DRIVER names.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include <dlfcn.h>
#include <unistd.h>

namespace {

bool has_fault(std::string_view name) {
  const char* const chosen = std::getenv("ODD_DRIVER");
  return chosen != nullptr && chosen == name;
}

template <class Function>
Function* real(Function*, const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const std::size_t* offset, const std::size_t* global,
                              const std::size_t* local, cl_uint count, const cl_event* earlier,
                              cl_event* done) {
  if (has_fault("crashes"))
    std::abort();
  while (has_fault("hangs"))
    ::pause();
  if (has_fault("idles"))
    return clEnqueueMarkerWithWaitList(queue, count, earlier, done);
  return real(clEnqueueNDRangeKernel, __func__)(queue, kernel, axes, offset, global, local, count,
                                                earlier, done);
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, std::size_t size, void* value,
                       std::size_t* written) {
  const auto status = real(clGetDeviceInfo, __func__)(device, name, size, value, written);
  if (status == CL_SUCCESS && name == CL_DEVICE_VERSION && value != nullptr && has_fault("is old"))
    std::ranges::copy(std::string_view{"OpenCL 1.1"}, static_cast<char*>(value));
  return status;
}

// "has odd binaries" spells the target of PTX text otherwise.
cl_int clGetProgramInfo(cl_program program, cl_program_info name, std::size_t size, void* value,
                        std::size_t* written) {
  const auto status = real(clGetProgramInfo, __func__)(program, name, size, value, written);
  if (status == CL_SUCCESS && name == CL_PROGRAM_BINARIES && value != nullptr &&
      has_fault("has odd binaries"))
    if (auto* const target = std::strstr(*static_cast<char**>(value), ".target sm_90"))
      target[1] = 'T';
  return status;
}

// "drops instructions" turns each `wgmma` that multiplies into a comment, and
// "refuses instructions" into nonsense.
cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id* devices,
                                     const std::size_t* sizes, const unsigned char** binaries,
                                     cl_int* each, cl_int* status) {
  std::string text{reinterpret_cast<const char*>(*binaries), *sizes};
  const auto* own = reinterpret_cast<const unsigned char*>(text.data());
  const bool drops = has_fault("drops instructions");
  if (drops || has_fault("refuses instructions"))
    for (std::size_t at = 0; (at = text.find("wgmma.mma_async", at)) != std::string::npos;)
      text.replace(at, 2, drops ? "//" : "??");
  return real(clCreateProgramWithBinary, __func__)(context, count, devices, sizes, &own, each,
                                                   status);
}

// A driver may work on a copy of the host's memory.
cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, std::size_t size, void* host,
                      cl_int* status) {
  if (has_fault("copies") && (flags & CL_MEM_USE_HOST_PTR) != 0)
    flags ^= CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR;
  return real(clCreateBuffer, __func__)(context, flags, size, host, status);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
