#include "driver/command_buffer.hpp"

#include "driver/opencl.hpp"

#include <algorithm>
#include <optional>

namespace compute::driver {

namespace {

// The extension is provisional and its declarations change with the headers, so those of the
// supported revisions are spelled out here.

constexpr cl_device_info extensions_with_version = 0x1060;
constexpr cl_device_info buffer_capabilities = 0x12A9;
constexpr cl_device_info required_queue_properties = 0x12AA;
constexpr cl_bitfield can_be_used_simultaneously = 1U << 2;
constexpr cl_ulong buffer_flags = 0x1293;
constexpr cl_ulong simultaneous_use = 1U << 0;
constexpr cl_uint first_revision = 9U << 12;
constexpr cl_uint last_revision = first_revision + 4;

struct versioned_name {
  cl_uint version;
  std::array<char, 64> name;
};

using buffer_handle = void*;
using sync_point = cl_uint;

template <class... Middle>
using record_function = cl_int(CL_API_CALL*)(buffer_handle, cl_command_queue, Middle..., cl_uint,
                                             const sync_point*, sync_point*, void*);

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

  using plain_function = cl_int(CL_API_CALL*)(buffer_handle);
  using enqueue_function = cl_int(CL_API_CALL*)(cl_uint, cl_command_queue*, buffer_handle, cl_uint,
                                                const cl_event*, cl_event*);

  cl_platform_id platform;
  plain_function release = find<plain_function>("clReleaseCommandBufferKHR");
  enqueue_function enqueue = find<enqueue_function>("clEnqueueCommandBufferKHR");
  buffer_handle object = nullptr;
  std::optional<sync_point> last{};
};

bool command_buffer::is_supported(const context& where) {
  constexpr std::string_view name = "cl_khr_command_buffer";
  if (!where.info().has_extension(name) || where.info().version < "OpenCL 3")
    return false;
  const auto bits = [&](cl_device_info property) {
    return query<cl_bitfield>(COMPUTE_CL(clGetDeviceInfo), where.device_id(), property);
  };
  const auto known = query_list<versioned_name>(COMPUTE_CL(clGetDeviceInfo), where.device_id(),
                                                extensions_with_version);
  return std::any_of(known.begin(), known.end(),
                     [&](const versioned_name& next) {
                       return next.name.data() == name && next.version >= first_revision &&
                              next.version <= last_revision;
                     }) &&
         (bits(buffer_capabilities) & can_be_used_simultaneously) != 0 &&
         bits(required_queue_properties) == 0;
}

command_buffer::command_buffer(const context& where, queue& target)
    : state_{std::make_unique<state>(state{query<cl_platform_id>(
          COMPUTE_CL(clGetDeviceInfo), where.device_id(), cl_device_info{CL_DEVICE_PLATFORM})})} {
  using function =
      buffer_handle(CL_API_CALL*)(cl_uint, const cl_command_queue*, const cl_ulong*, cl_int*);
  constexpr auto name = "clCreateCommandBufferKHR";
  constexpr std::array<cl_ulong, 3> properties{buffer_flags, simultaneous_use, 0};
  auto* const native = target.native();
  state_->object = create(name, state_->find<function>(name), 1U, &native, properties.data());
}

command_buffer::~command_buffer() {
  state_->release(state_->object);
}

void command_buffer::launch(const kernel& code, const nd_range& range) {
  state_->record("clCommandNDRangeKernelKHR", static_cast<const cl_ulong*>(nullptr), code.native(),
                 static_cast<cl_uint>(range.global.size()),
                 range.offset.empty() ? nullptr : range.offset.data(), range.global.data(),
                 range.local.empty() ? nullptr : range.local.data());
}

void command_buffer::copy(address from, address to, std::size_t bytes) {
  state_->record("clCommandCopyBufferKHR", from.object, to.object, from.offset, to.offset, bytes);
}

void command_buffer::fill(address to, std::span<const std::byte> pattern, std::size_t bytes) {
  state_->record("clCommandFillBufferKHR", to.object, static_cast<const void*>(pattern.data()),
                 pattern.size(), to.offset, bytes);
}

void command_buffer::finalize() {
  constexpr auto name = "clFinalizeCommandBufferKHR";
  check(name, state_->find<state::plain_function>(name)(state_->object));
}

void command_buffer::enqueue(event* done) {
  driver::enqueue(done, "clEnqueueCommandBufferKHR", state_->enqueue, 0U, nullptr, state_->object);
}

} // namespace compute::driver
