#include "driver/discovery.hpp"

#include "compute/values/errc.hpp"
#include "driver/opencl.hpp"
#include "driver/quirks.hpp"

#include <iterator>
#include <mutex>
#include <sstream>

namespace compute::driver {

namespace {

std::vector<std::string> words(const std::string& text) {
  std::istringstream stream{text};
  return {std::istream_iterator<std::string>{stream}, {}};
}

platform describe_platform(cl_platform_id id) {
  const auto text = [id](cl_platform_info name) {
    return query_text(COMPUTE_CL(clGetPlatformInfo), id, name);
  };
  return {text(CL_PLATFORM_NAME), text(CL_PLATFORM_VENDOR), text(CL_PLATFORM_PROFILE),
          text(CL_PLATFORM_VERSION), words(text(CL_PLATFORM_EXTENSIONS))};
}

/// Calls `clGetPlatformIDs` or `clGetDeviceIDs`. Both report "none" as an error.
template <class T, class Function, class... Args>
std::vector<T> list_ids(Function function, Args... args) {
  cl_uint count = 0;
  if (function(args..., 0, nullptr, &count) != CL_SUCCESS)
    return {};
  std::vector<T> ids(count);
  if (function(args..., count, ids.data(), nullptr) != CL_SUCCESS)
    return {};
  return ids;
}

} // namespace

physical_device describe(cl_device_id id) {
  const auto get = [id]<class T>(T, cl_device_info name) {
    return query<T>(COMPUTE_CL(clGetDeviceInfo), id, name);
  };
  const auto text = [id](cl_device_info name) {
    return query_text(COMPUTE_CL(clGetDeviceInfo), id, name);
  };
  const auto flag = [&](cl_device_info name) { return get(cl_bool{}, name) != CL_FALSE; };
  const auto size = [&](cl_device_info name) { return get(std::size_t{}, name); };

  physical_device result{get(cl_platform_id{}, CL_DEVICE_PLATFORM), id, {}};
  auto& info = result.info;
  // Simulators claim every type at once. They run on the CPU.
  const auto type = get(cl_device_type{}, CL_DEVICE_TYPE);
  info.type = (type & CL_DEVICE_TYPE_CPU) != 0   ? device_type::cpu
              : (type & CL_DEVICE_TYPE_GPU) != 0 ? device_type::gpu
                                                 : device_type::accelerator;
  info.name = text(CL_DEVICE_NAME);
  info.vendor = text(CL_DEVICE_VENDOR);
  info.profile = text(CL_DEVICE_PROFILE);
  info.version = text(CL_DEVICE_VERSION);
  info.language_version = text(CL_DEVICE_OPENCL_C_VERSION);
  info.driver_version = text(CL_DRIVER_VERSION);
  info.extensions = words(text(CL_DEVICE_EXTENSIONS));
  info.platform = describe_platform(result.platform);
  info.available =
      flag(CL_DEVICE_AVAILABLE) && flag(CL_DEVICE_COMPILER_AVAILABLE) && !detail::is_too_old(info);
  info.fp64 = info.has_extension("cl_khr_fp64");
  info.correctly_rounded_fp32 = (get(cl_device_fp_config{}, CL_DEVICE_SINGLE_FP_CONFIG) &
                                 CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  info.images = flag(CL_DEVICE_IMAGE_SUPPORT) && !quirks_of(info).aborts_on_images;
  info.shares_host_memory = flag(CL_DEVICE_HOST_UNIFIED_MEMORY);
  info.compute_units = get(cl_uint{}, CL_DEVICE_MAX_COMPUTE_UNITS);
  info.clock_mhz = get(cl_uint{}, CL_DEVICE_MAX_CLOCK_FREQUENCY);
  info.vector_width = get(cl_uint{}, CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT);
  info.global_memory = get(cl_ulong{}, CL_DEVICE_GLOBAL_MEM_SIZE);
  info.max_allocation = get(cl_ulong{}, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  info.local_memory = get(cl_ulong{}, CL_DEVICE_LOCAL_MEM_SIZE);
  info.constant_memory = get(cl_ulong{}, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
  info.alignment = std::max<std::size_t>(get(cl_uint{}, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8, 128);
  info.max_group_size = size(CL_DEVICE_MAX_WORK_GROUP_SIZE);
  auto local = query_list<std::size_t>(COMPUTE_CL(clGetDeviceInfo), id,
                                       cl_device_info{CL_DEVICE_MAX_WORK_ITEM_SIZES});
  local.resize(3, 1);
  info.max_local_size = {local[0], local[1], local[2]};
  if (info.images) {
    info.max_image_2d = {size(CL_DEVICE_IMAGE2D_MAX_WIDTH), size(CL_DEVICE_IMAGE2D_MAX_HEIGHT)};
    info.max_image_3d = {size(CL_DEVICE_IMAGE3D_MAX_WIDTH), size(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
                         size(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
  }
  return result;
}

unsigned compute_capability(cl_device_id id) noexcept {
  constexpr cl_device_info major_number = 0x4000; // From cl_nv_device_attribute_query.
  cl_uint number = 0;
  return clGetDeviceInfo(id, major_number, sizeof number, &number, nullptr) == CL_SUCCESS ? number
                                                                                          : 0;
}

std::vector<physical_device> discover() {
  // PoCL can report no device when several threads ask first at the same time.
  static std::mutex one_at_a_time;
  const std::lock_guard lock{one_at_a_time};
  std::vector<physical_device> devices;
  for (auto* platform : list_ids<cl_platform_id>(clGetPlatformIDs)) {
    for (auto* id :
         list_ids<cl_device_id>(clGetDeviceIDs, platform, cl_device_type{CL_DEVICE_TYPE_ALL})) {
      try {
        devices.push_back(describe(id));
        devices.back().info.index = devices.size() - 1;
      } catch (const detail::failure&) {
        continue; // One broken driver must not hide the others.
      }
    }
  }
  return devices;
}

} // namespace compute::driver
