#include "driver/sub_buffers.hpp"

#include "driver/opencl.hpp"

#include <thread>

namespace compute::driver {

memory_ref sub_buffers::find(memory_ref parent, std::size_t offset, std::size_t bytes) {
  const auto next = by_place_.lower_bound({offset, bytes});
  if (next != by_place_.end() && next->first == std::pair{offset, bytes})
    return next->second;
  const auto end_of = [](const auto& entry) { return entry->first.first + entry->first.second; };
  if ((next != by_place_.end() && next->first.first < offset + bytes) ||
      (next != by_place_.begin() && end_of(std::prev(next)) > offset))
    ++overlaps_;
  const cl_buffer_region part{offset, bytes};
  by_age_.push_back(memory{create(COMPUTE_CL(clCreateSubBuffer), parent, cl_mem_flags{0},
                                  cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &part)});
  full_ = by_age_.size() >= 2048 || overlaps_ >= 32;
  return by_place_[{offset, bytes}] = by_age_.back().get();
}

void sub_buffers::make_room(const quirks& driver_has) {
  if (driver_has.frees_sub_buffers_late) {
    const auto end = std::chrono::steady_clock::now() + patience;
    for (const auto& view : by_age_)
      while (query<cl_uint>(COMPUTE_CL(clGetMemObjectInfo), view.get(),
                            cl_mem_info{CL_MEM_REFERENCE_COUNT}) > 1 &&
             std::chrono::steady_clock::now() < end)
        std::this_thread::sleep_for(std::chrono::microseconds{20});
  }
  clear();
}

void sub_buffers::clear() noexcept {
  by_place_.clear();
  overlaps_ = 0;
  full_ = false;
  while (!by_age_.empty())
    by_age_.pop_back();
}

} // namespace compute::driver
