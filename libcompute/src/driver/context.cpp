#include "driver/context.hpp"

#include "compute/values/errc.hpp"
#include "driver/opencl.hpp"

#include <algorithm>
#include <array>

namespace compute::driver {

namespace {

// Each table is in the order of the library's enum.
constexpr std::array<cl_channel_order, 5> channel_orders{CL_R, CL_RGB, CL_RGBA, CL_BGRA, CL_RG};
constexpr std::array<cl_channel_type, 10> channel_types{
    CL_UNORM_INT8, CL_UNORM_INT16,    CL_UNSIGNED_INT8, CL_UNSIGNED_INT16, CL_HALF_FLOAT,
    CL_FLOAT,      CL_UNSIGNED_INT32, CL_SIGNED_INT8,   CL_SIGNED_INT16,   CL_SIGNED_INT32};
constexpr std::array<cl_filter_mode, 2> filter_modes{CL_FILTER_NEAREST, CL_FILTER_LINEAR};
constexpr std::array<cl_addressing_mode, 5> address_modes{CL_ADDRESS_NONE, CL_ADDRESS_CLAMP_TO_EDGE,
                                                          CL_ADDRESS_CLAMP, CL_ADDRESS_REPEAT,
                                                          CL_ADDRESS_MIRRORED_REPEAT};

template <class Table, class Enum>
auto look_up(const Table& table, Enum value) {
  return table.at(static_cast<std::size_t>(value));
}

cl_mem_object_type image_type(std::size_t dimensions) {
  return dimensions == 3 ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
}

memory create_buffer(cl_context context, cl_mem_flags flags, std::size_t bytes, void* data) {
  return memory{
      create(COMPUTE_CL(clCreateBuffer), context, CL_MEM_READ_WRITE | flags, bytes, data)};
}

image_shape shape_of(cl_mem image, bool has_depth) {
  const auto get = [image]<class T>(T, cl_image_info name) {
    return query<T>(COMPUTE_CL(clGetImageInfo), image, name);
  };
  const auto size = [&](cl_image_info name) { return get(std::size_t{}, name); };
  const auto format = get(cl_image_format{}, CL_IMAGE_FORMAT);
  const auto* const order =
      std::find(channel_orders.begin(), channel_orders.end(), format.image_channel_order);
  const auto* const type =
      std::find(channel_types.begin(), channel_types.end(), format.image_channel_data_type);
  if (order == channel_orders.end() || type == channel_types.end())
    throw detail::failure{errc::unsupported, "the image's format is not a compute::pixel_format"};
  return {has_depth ? dims{size(CL_IMAGE_WIDTH), size(CL_IMAGE_HEIGHT), size(CL_IMAGE_DEPTH)}
                    : dims{size(CL_IMAGE_WIDTH), size(CL_IMAGE_HEIGHT)},
          {static_cast<channel_order>(order - channel_orders.begin()),
           static_cast<channel_type>(type - channel_types.begin())}};
}

} // namespace

context::context(const physical_device& device, cl_context adopted, bool timed)
    : device_{device}, quirks_{quirks_of(device.info)}, timed_{timed} {
  const std::array<cl_context_properties, 3> properties{
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  if (adopted != nullptr)
    context_ = share_context(adopted, device.id);
  else
    context_.reset(
        create(COMPUTE_CL(clCreateContext), properties.data(), 1U, &device.id, nullptr, nullptr));
}

memory context::make_buffer(std::size_t bytes) const {
  return create_buffer(native(), 0, bytes, nullptr);
}

memory context::make_pinned(std::size_t bytes) const {
  return create_buffer(native(), CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
}

memory context::make_host_located(std::size_t bytes) const {
  using function = cl_mem (*)(cl_context, cl_mem_flags, cl_bitfield, std::size_t, void*, cl_int*);
  constexpr cl_bitfield location_host = 1;
  if (!quirks_.host_located_buffers)
    return nullptr;
  const auto call = reinterpret_cast<function>(
      clGetExtensionFunctionAddressForPlatform(device_.platform, "clCreateBufferNV"));
  if (call == nullptr)
    return nullptr;
  return memory{create("clCreateBufferNV", call, native(), cl_mem_flags{CL_MEM_READ_WRITE},
                       location_host, bytes, nullptr)};
}

memory context::wrap(void* data, std::size_t bytes) const {
  return create_buffer(native(), CL_MEM_USE_HOST_PTR, bytes, data);
}

memory context::make_image(const image_shape& shape, detail::image_form form,
                           memory_ref texels) const {
  const cl_image_format format{look_up(channel_orders, shape.format.order),
                               look_up(channel_types, shape.format.type)};
  const auto& size = shape.size;
  cl_image_desc description{};
  description.image_type = look_up(
      std::array<cl_mem_object_type, 5>{image_type(size.size()), CL_MEM_OBJECT_IMAGE1D,
                                        CL_MEM_OBJECT_IMAGE1D_BUFFER, CL_MEM_OBJECT_IMAGE1D_ARRAY,
                                        CL_MEM_OBJECT_IMAGE2D_ARRAY},
      form);
  const bool is_array = form >= detail::image_form::line_array;
  const auto axes = size.size() - (is_array ? 1 : 0);
  description.image_width = size[0];
  description.image_height = axes > 1 ? size[1] : 1;
  description.image_depth = axes > 2 ? size[2] : 1;
  description.image_array_size = is_array ? size[axes] : 0;
  description.buffer = texels;
  return memory{create(COMPUTE_CL(clCreateImage), native(), cl_mem_flags{CL_MEM_READ_WRITE},
                       &format, &description, nullptr)};
}

std::vector<pixel_format> context::image_formats(std::size_t dimensions) const {
  if (!info().images)
    return {};
  const auto list = [&](cl_uint capacity, cl_image_format* formats) {
    cl_uint count = 0;
    check("clGetSupportedImageFormats",
          clGetSupportedImageFormats(native(), CL_MEM_READ_WRITE, image_type(dimensions), capacity,
                                     formats, &count));
    return count;
  };
  std::vector<cl_image_format> supported(list(0, nullptr));
  if (!supported.empty())
    list(static_cast<cl_uint>(supported.size()), supported.data());
  std::vector<pixel_format> formats;
  for (std::size_t order = 0; order < channel_orders.size(); ++order)
    for (std::size_t type = 0; type < channel_types.size(); ++type)
      if (std::any_of(supported.begin(), supported.end(), [&](const cl_image_format& format) {
            return format.image_channel_order == channel_orders[order] &&
                   format.image_channel_data_type == channel_types[type];
          }))
        formats.push_back({static_cast<channel_order>(order), static_cast<channel_type>(type)});
  return formats;
}

handle<_cl_sampler> context::make_sampler(const sampler& settings) const {
  return handle<_cl_sampler>{
      create(COMPUTE_CL(clCreateSampler), native(), static_cast<cl_bool>(settings.normalized),
             look_up(address_modes, settings.address), look_up(filter_modes, settings.filter))};
}

memory retain(memory_ref object) {
  check("clRetainMemObject", clRetainMemObject(object));
  return memory{object};
}

foreign_memory share_memory(memory_ref object, bool is_image) {
  const auto get = [object]<class T>(T, cl_mem_info name) {
    return query<T>(COMPUTE_CL(clGetMemObjectInfo), object, name);
  };
  const auto type = object != nullptr ? get(cl_mem_object_type{}, CL_MEM_TYPE) : 0;
  if (is_image ? type != image_type(2) && type != image_type(3) : type != CL_MEM_OBJECT_BUFFER)
    throw detail::failure{errc::invalid_argument, std::string{"the memory object is not a "} +
                                                      (is_image ? "2D or 3D image" : "buffer")};
  foreign_memory result{nullptr, get(cl_context{}, CL_MEM_CONTEXT), get(std::size_t{}, CL_MEM_SIZE),
                        get(cl_mem{}, CL_MEM_ASSOCIATED_MEMOBJECT) != nullptr};
  if (is_image)
    result.shape = shape_of(object, type == image_type(3));
  result.object = retain(object);
  return result;
}

handle<_cl_context> share_context(cl_context object, cl_device_id device) {
  if (object == nullptr)
    throw detail::failure{errc::invalid_argument, "the context is null"};
  const auto devices = query_list<cl_device_id>(COMPUTE_CL(clGetContextInfo), object,
                                                cl_context_info{CL_CONTEXT_DEVICES});
  if (std::find(devices.begin(), devices.end(), device) == devices.end())
    throw detail::failure{errc::invalid_argument, "the device does not belong to the context"};
  check("clRetainContext", clRetainContext(object));
  return handle<_cl_context>{object};
}

} // namespace compute::driver
