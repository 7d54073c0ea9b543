#include "driver/queue.hpp"

#include "driver/opencl.hpp"

#include <algorithm>
#include <utility>

namespace compute::driver {

namespace {

using triple = std::array<std::size_t, 3>;

constexpr triple zero_origin{};

thread_local command_log* current_log = nullptr;

triple extent_of(const dims& size) {
  return {size[0], size.value_or(1, 1), size.value_or(2, 1)};
}

triple origin_of(std::size_t offset, pitches pitch) {
  return {offset % pitch.slice % pitch.row, offset % pitch.slice / pitch.row, offset / pitch.slice};
}

} // namespace

command_log::command_log(std::vector<event>& into) noexcept
    : events_{into}, outer_{std::exchange(current_log, this)} {}

command_log::~command_log() {
  current_log = outer_;
}

void command_log::add(cl_event command) {
  for (auto* log = this; log != nullptr; log = log->outer_) {
    check("clRetainEvent", clRetainEvent(command));
    log->events_.push_back(event{command});
  }
}

bool is_logging() noexcept {
  return current_log != nullptr;
}

void hand_out(cl_event command, event* done) {
  event owned{command};
  try {
    if (current_log != nullptr)
      current_log->add(command);
  } catch (...) {
    // Whoever gets the error frees the memory that the command uses.
    clWaitForEvents(1, &command);
    throw;
  }
  if (done != nullptr)
    *done = std::move(owned);
}

command_times times_of(const event& command) {
  const auto read = [&](cl_profiling_info name) {
    return query<cl_ulong>(COMPUTE_CL(clGetEventProfilingInfo), command.get(), name);
  };
  return {read(CL_PROFILING_COMMAND_QUEUED), read(CL_PROFILING_COMMAND_START),
          read(CL_PROFILING_COMMAND_END)};
}

queue::queue(const context& where)
    : queue_{create(COMPUTE_CL(clCreateCommandQueue), where.native(), where.device_id(),
                    where.timed() ? cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE} : 0)} {}

void queue::write(address to, const void* from, std::size_t bytes, event* done) {
  enqueue(done, COMPUTE_CL(clEnqueueWriteBuffer), native(), to.object, cl_bool{CL_FALSE}, to.offset,
          bytes, from);
}

void queue::read(address from, void* to, std::size_t bytes, event* done) {
  enqueue(done, COMPUTE_CL(clEnqueueReadBuffer), native(), from.object, cl_bool{CL_FALSE},
          from.offset, bytes, to);
}

void queue::copy(address from, address to, std::size_t bytes, event* done) {
  enqueue(done, COMPUTE_CL(clEnqueueCopyBuffer), native(), from.object, to.object, from.offset,
          to.offset, bytes);
}

void queue::copy_block(address from, pitches from_pitches, address to, pitches to_pitches,
                       const dims& size, event* done) {
  enqueue(done, COMPUTE_CL(clEnqueueCopyBufferRect), native(), from.object, to.object,
          origin_of(from.offset, from_pitches).data(), origin_of(to.offset, to_pitches).data(),
          extent_of(size).data(), from_pitches.row, from_pitches.slice, to_pitches.row,
          to_pitches.slice);
}

void queue::copy_to_image(address from, memory_ref image, const dims& size, event* done) {
  enqueue(done, COMPUTE_CL(clEnqueueCopyBufferToImage), native(), from.object, image, from.offset,
          zero_origin.data(), extent_of(size).data());
}

void queue::copy_from_image(memory_ref image, address to, const dims& size, event* done) {
  enqueue(done, COMPUTE_CL(clEnqueueCopyImageToBuffer), native(), image, to.object,
          zero_origin.data(), extent_of(size).data(), to.offset);
}

void queue::copy_image(memory_ref from, memory_ref to, const dims& size, event* done) {
  enqueue(done, COMPUTE_CL(clEnqueueCopyImage), native(), from, to, zero_origin.data(),
          zero_origin.data(), extent_of(size).data());
}

void queue::copy_lines(memory_ref from, memory_ref to, const dims& size, event* done) {
  const auto line = extent_of({size[0]});
  for (auto origin = zero_origin; origin[1] < size[1]; ++origin[1])
    enqueue(done, COMPUTE_CL(clEnqueueCopyImage), native(), from, to, origin.data(), origin.data(),
            line.data());
}

void queue::fill(address to, std::span<const std::byte> pattern, std::size_t bytes, event* done) {
  constexpr std::size_t piece = std::size_t{1} << 30; // NVIDIA can hang on 2 GiB at once.
  for (std::size_t start = 0; start < bytes; start += piece)
    enqueue(done, COMPUTE_CL(clEnqueueFillBuffer), native(), to.object, pattern.data(),
            pattern.size(), to.offset + start, std::min(piece, bytes - start));
}

void queue::launch(const kernel& code, const nd_range& range, event* done) {
  const auto start = [&] {
    enqueue(done, COMPUTE_CL(clEnqueueNDRangeKernel), native(), code.native(),
            static_cast<cl_uint>(range.global.size()),
            range.offset.empty() ? nullptr : range.offset.data(), range.global.data(),
            range.local.empty() ? nullptr : range.local.data());
  };
  if (auto* const turns = code.turns())
    turns->take(native(), range, std::cref(start));
  else
    start();
}

event queue::marker() {
  event done;
  enqueue(&done, COMPUTE_CL(clEnqueueMarkerWithWaitList), native());
  return done;
}

void queue::touch(memory_ref object) {
  event done;
  enqueue(&done, COMPUTE_CL(clEnqueueMigrateMemObjects), native(), 1U, &object,
          cl_mem_migration_flags{CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED});
  wait(done, "clEnqueueMigrateMemObjects");
}

std::byte* queue::map(memory_ref object, std::size_t bytes) {
  return static_cast<std::byte*>(create(COMPUTE_CL(clEnqueueMapBuffer), native(), object,
                                        cl_bool{CL_TRUE}, cl_map_flags{CL_MAP_READ | CL_MAP_WRITE},
                                        std::size_t{0}, bytes, 0U, nullptr, nullptr));
}

void queue::unmap(memory_ref object, void* data) noexcept {
  clEnqueueUnmapMemObject(native(), object, data, 0, nullptr, nullptr);
  finish();
}

void queue::flush() {
  check("clFlush", clFlush(native()));
}

void queue::finish() noexcept {
  clFinish(native());
}

progress progress_of(const event& command) noexcept {
  cl_int status = CL_COMPLETE;
  if (clGetEventInfo(command.get(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status,
                     nullptr) != CL_SUCCESS ||
      status < CL_COMPLETE)
    return progress::failed;
  return status == CL_COMPLETE ? progress::complete : progress::under_way;
}

void queue::wait(const event& command, const char* name) try {
  auto* const object = command.get();
  const auto waited = clWaitForEvents(1, &object);
  // The command's own status names the cause.
  const auto status = query<cl_int>(COMPUTE_CL(clGetEventInfo), object,
                                    cl_event_info{CL_EVENT_COMMAND_EXECUTION_STATUS});
  check(name, std::min(status, CL_COMPLETE));
  check("clWaitForEvents", waited);
} catch (...) {
  finish();
  throw;
}

} // namespace compute::driver
