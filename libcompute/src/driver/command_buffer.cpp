#include "driver/command_buffer.hpp"

#include "driver/opencl.hpp"

#include <algorithm>
#include <optional>

namespace compute::driver {

namespace {

// The extension's declarations change with its revisions and with the headers, so they are spelled
// out here.

constexpr cl_device_info extensions_with_version = 0x1060;
constexpr cl_device_info buffer_capabilities = 0x12A9;
constexpr cl_device_info required_queue_properties = 0x12AA;
constexpr cl_bitfield can_be_used_simultaneously = 1U << 2;
constexpr cl_ulong buffer_flags = 0x1293;
constexpr cl_ulong simultaneous_use = 1U << 0;
constexpr cl_uint first_revision = 9U << 12;
/// From here on, each recording call takes properties.
constexpr cl_uint revision_with_properties = first_revision + 5;
/// From here on, any command buffer can be enqueued again behind itself.
constexpr cl_uint revision_with_reuse = first_revision + 8;
constexpr cl_uint first_unknown_revision = 2U << 22;

struct versioned_name {
  cl_uint version;
  std::array<char, 64> name;
};

using buffer_handle = void*;
using sync_point = cl_uint;

template <class... Middle>
using record_function = cl_int(CL_API_CALL*)(buffer_handle, cl_command_queue, Middle..., cl_uint,
                                             const sync_point*, sync_point*, void*);

/// Returns zero if the device lacks the extension.
cl_uint revision_of(const context& where) {
  constexpr std::string_view name = "cl_khr_command_buffer";
  if (!where.info().has_extension(name) || where.info().version < "OpenCL 3")
    return 0;
  for (const auto& next : query_list<versioned_name>(COMPUTE_CL(clGetDeviceInfo), where.device_id(),
                                                     extensions_with_version))
    if (next.name.data() == name)
      return next.version;
  return 0;
}

cl_bitfield device_bits(const context& where, cl_device_info property) {
  return query<cl_bitfield>(COMPUTE_CL(clGetDeviceInfo), where.device_id(), property);
}

bool has_simultaneous_use(const context& where) {
  return (device_bits(where, buffer_capabilities) & can_be_used_simultaneously) != 0;
}

constexpr const cl_ulong* no_properties = nullptr;

} // namespace

struct command_buffer::state {
  template <class Function>
  Function find(const char* name) const {
    auto* const found = clGetExtensionFunctionAddressForPlatform(platform, name);
    check(name, found != nullptr ? CL_SUCCESS : CL_INVALID_OPERATION);
    return reinterpret_cast<Function>(found);
  }

  /// Each command waits for the one before, as not every revision promises that by itself.
  template <class... Args>
  void record(const char* name, Args... args) {
    sync_point next = 0;
    check(name, find<record_function<Args...>>(name)(object, nullptr, args..., last ? 1 : 0,
                                                     last ? &*last : nullptr, &next, nullptr));
    last = next;
  }

  template <class... Args>
  void record_transfer(const char* name, Args... args) {
    if (revision >= revision_with_properties)
      record(name, no_properties, args...);
    else
      record(name, args...);
  }

  using plain_function = cl_int(CL_API_CALL*)(buffer_handle);
  using enqueue_function = cl_int(CL_API_CALL*)(cl_uint, cl_command_queue*, buffer_handle, cl_uint,
                                                const cl_event*, cl_event*);

  cl_platform_id platform;
  cl_uint revision;
  plain_function release = find<plain_function>("clReleaseCommandBufferKHR");
  enqueue_function enqueue = find<enqueue_function>("clEnqueueCommandBufferKHR");
  buffer_handle object = nullptr;
  std::optional<sync_point> last{};
};

bool command_buffer::is_supported(const context& where) {
  const auto revision = revision_of(where);
  return revision >= first_revision && revision < first_unknown_revision &&
         (revision >= revision_with_reuse || has_simultaneous_use(where)) &&
         device_bits(where, required_queue_properties) == 0;
}

command_buffer::command_buffer(const context& where, queue& target)
    : state_{std::make_unique<state>(
          state{query<cl_platform_id>(COMPUTE_CL(clGetDeviceInfo), where.device_id(),
                                      cl_device_info{CL_DEVICE_PLATFORM}),
                revision_of(where)})} {
  using function =
      buffer_handle(CL_API_CALL*)(cl_uint, const cl_command_queue*, const cl_ulong*, cl_int*);
  constexpr auto name = "clCreateCommandBufferKHR";
  constexpr std::array<cl_ulong, 3> properties{buffer_flags, simultaneous_use, 0};
  auto* const native = target.native();
  state_->object = create(name, state_->find<function>(name), 1U, &native,
                          has_simultaneous_use(where) ? properties.data() : no_properties);
}

command_buffer::~command_buffer() {
  state_->release(state_->object);
}

void command_buffer::launch(const kernel& code, const nd_range& range) {
  state_->record("clCommandNDRangeKernelKHR", no_properties, code.native(),
                 static_cast<cl_uint>(range.global.size()),
                 range.offset.empty() ? nullptr : range.offset.data(), range.global.data(),
                 range.local.empty() ? nullptr : range.local.data());
}

void command_buffer::copy(address from, address to, std::size_t bytes) {
  state_->record_transfer("clCommandCopyBufferKHR", from.object, to.object, from.offset, to.offset,
                          bytes);
}

void command_buffer::fill(address to, std::span<const std::byte> pattern, std::size_t bytes) {
  state_->record_transfer("clCommandFillBufferKHR", to.object,
                          static_cast<const void*>(pattern.data()), pattern.size(), to.offset,
                          bytes);
}

void command_buffer::finalize() {
  constexpr auto name = "clFinalizeCommandBufferKHR";
  check(name, state_->find<state::plain_function>(name)(state_->object));
}

void command_buffer::enqueue(event* done) {
  driver::enqueue(done, "clEnqueueCommandBufferKHR", state_->enqueue, 0U, nullptr, state_->object);
}

} // namespace compute::driver
