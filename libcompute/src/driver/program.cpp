#include "driver/program.hpp"

#include "compute/values/errc.hpp"
#include "driver/opencl.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace compute::driver {

namespace {

parameter_kind pointer_kind(cl_kernel_arg_address_qualifier space) {
  switch (space) {
  case CL_KERNEL_ARG_ADDRESS_GLOBAL:
    return parameter_kind::global_pointer;
  case CL_KERNEL_ARG_ADDRESS_CONSTANT:
    return parameter_kind::constant_pointer;
  case CL_KERNEL_ARG_ADDRESS_LOCAL:
    return parameter_kind::local_pointer;
  default:
    return parameter_kind::value;
  }
}

parameter_info describe_parameter(cl_kernel object, cl_uint index) {
  const auto text = [&](cl_kernel_arg_info name) {
    return query_text(COMPUTE_CL(clGetKernelArgInfo), object, index, name);
  };
  const auto get = [&]<class T>(T, cl_kernel_arg_info name) {
    return query<T>(COMPUTE_CL(clGetKernelArgInfo), object, index, name);
  };
  parameter_info result;
  result.name = text(CL_KERNEL_ARG_NAME);
  result.type_name = text(CL_KERNEL_ARG_TYPE_NAME);
  result.type_name.erase(result.type_name.find_last_not_of("* ") + 1);
  const auto access = get(cl_kernel_arg_access_qualifier{}, CL_KERNEL_ARG_ACCESS_QUALIFIER);
  if (result.type_name == "sampler_t") {
    result.kind = parameter_kind::sampler;
  } else if (access != CL_KERNEL_ARG_ACCESS_NONE) {
    result.kind = result.type_name.ends_with("image2d_t")   ? parameter_kind::image_2d
                  : result.type_name.ends_with("image3d_t") ? parameter_kind::image_3d
                                                            : parameter_kind::other;
    result.readable = access != CL_KERNEL_ARG_ACCESS_WRITE_ONLY;
    result.writable = access != CL_KERNEL_ARG_ACCESS_READ_ONLY;
  } else {
    const auto qualifiers = get(cl_kernel_arg_type_qualifier{}, CL_KERNEL_ARG_TYPE_QUALIFIER);
    result.kind =
        pointer_kind(get(cl_kernel_arg_address_qualifier{}, CL_KERNEL_ARG_ADDRESS_QUALIFIER));
    result.writable = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) == 0 &&
                      result.kind != parameter_kind::constant_pointer;
    result.type = detail::parse_element_type(result.type_name).value_or(element_type{});
  }
  return result;
}

kernel_info describe_kernel(cl_kernel object, cl_device_id device) {
  const auto get = [&]<class T>(T, cl_kernel_work_group_info name) {
    return query<T>(COMPUTE_CL(clGetKernelWorkGroupInfo), object, device, name);
  };
  kernel_info result;
  result.name =
      query_text(COMPUTE_CL(clGetKernelInfo), object, cl_kernel_info{CL_KERNEL_FUNCTION_NAME});
  const auto count =
      query<cl_uint>(COMPUTE_CL(clGetKernelInfo), object, cl_kernel_info{CL_KERNEL_NUM_ARGS});
  for (cl_uint index = 0; index < count; ++index)
    result.parameters.push_back(describe_parameter(object, index));
  result.max_group_size = get(std::size_t{}, CL_KERNEL_WORK_GROUP_SIZE);
  result.preferred_group_size = get(std::size_t{}, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  result.local_memory = get(cl_ulong{}, CL_KERNEL_LOCAL_MEM_SIZE);
  const auto required = get(std::array<std::size_t, 3>{}, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  if (required[0] != 0)
    result.required_local_size = {required[0], required[1], required[2]};
  return result;
}

} // namespace

void kernel::set(std::size_t index, const void* value, std::size_t bytes,
                 std::uint64_t generation) {
  known_argument next{bytes, 0, generation};
  if (value != nullptr && bytes > sizeof next.value)
    next.bytes = 0;
  else if (value != nullptr)
    std::memcpy(&next.value, value, bytes);
  known_.resize(std::max(known_.size(), index + 1));
  if (next.bytes > 0 && known_[index] == next)
    return;
  known_[index] = {};
  check("clSetKernelArg", clSetKernelArg(native(), static_cast<cl_uint>(index), bytes, value));
  known_[index] = next;
}

void kernel::set(std::size_t index, const void* value, std::size_t bytes) {
  set(index, value, bytes, 0);
}

void kernel::set(std::size_t index, memory_ref object) {
  set(index, &object, sizeof(void*), memory_generation());
}

program program::from_source(const context& where, const std::string& source,
                             const std::string& options) {
  const char* text = source.c_str();
  program result{create(COMPUTE_CL(clCreateProgramWithSource), where.native(), 1U, &text, nullptr),
                 where.device_id()};
  result.build(options.c_str());
  return result;
}

program program::from_binary(const context& where, std::span<const unsigned char> binary) {
  auto* const device = where.device_id();
  const auto* data = binary.data();
  const auto size = binary.size();
  program result{create(COMPUTE_CL(clCreateProgramWithBinary), where.native(), 1U, &device, &size,
                        &data, nullptr),
                 device};
  result.build(nullptr); // Only this stands for the options of the first build.
  return result;
}

void program::build(const char* options) {
  const auto status = clBuildProgram(object_.get(), 1, &device_, options, nullptr, nullptr);
  if (status == CL_INVALID_BUILD_OPTIONS && options != nullptr)
    throw detail::failure{errc::invalid_source,
                          std::string{"the driver refuses the build options '"} + options + "'\n" +
                              log()};
  // NVIDIA reports a failure of its assembler as an invalid binary.
  if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BINARY)
    throw detail::failure{errc::build_failed, "the program does not compile:\n" + log()};
  check("clBuildProgram", status);
}

std::vector<unsigned char> program::binary() const {
  // An adopted context can have more devices, each with a place in these lists.
  const auto devices = query_list<cl_device_id>(COMPUTE_CL(clGetProgramInfo), object_.get(),
                                                cl_program_info{CL_PROGRAM_DEVICES});
  const auto sizes = query_list<std::size_t>(COMPUTE_CL(clGetProgramInfo), object_.get(),
                                             cl_program_info{CL_PROGRAM_BINARY_SIZES});
  std::vector<std::vector<unsigned char>> binaries(sizes.size());
  std::vector<unsigned char*> pointers;
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    binaries[i].resize(sizes[i]);
    pointers.push_back(binaries[i].data());
  }
  check("clGetProgramInfo",
        clGetProgramInfo(object_.get(), CL_PROGRAM_BINARIES, pointers.size() * sizeof(void*),
                         pointers.data(), nullptr));
  const auto place = std::find(devices.begin(), devices.end(), device_) - devices.begin();
  return std::move(binaries.at(static_cast<std::size_t>(place)));
}

std::string program::log() const {
  return query_text(COMPUTE_CL(clGetProgramBuildInfo), object_.get(), device_,
                    cl_program_build_info{CL_PROGRAM_BUILD_LOG});
}

std::vector<kernel_info> program::kernels() const {
  cl_uint count = 0;
  check("clCreateKernelsInProgram", clCreateKernelsInProgram(object_.get(), 0, nullptr, &count));
  std::vector<cl_kernel> objects(count);
  if (count > 0)
    check("clCreateKernelsInProgram",
          clCreateKernelsInProgram(object_.get(), count, objects.data(), nullptr));
  const std::vector<handle<_cl_kernel>> owned(objects.begin(), objects.end());
  std::vector<kernel_info> result;
  result.reserve(count);
  for (const auto& object : owned)
    result.push_back(describe_kernel(object.get(), device_));
  std::sort(result.begin(), result.end(),
            [](const kernel_info& x, const kernel_info& y) { return x.name < y.name; });
  return result;
}

kernel program::make_kernel(const std::string& name) const {
  return {stock_->take(object_.get(), name),
          turns_name_.empty() ? nullptr : launch_turns::of(turns_name_ + ' ' + name)};
}

} // namespace compute::driver
