#include "compute/internal/driver/sub_buffers.hpp"

#include "compute/internal/driver/opencl.hpp"

namespace compute::driver {

memory_ref sub_buffers::find(memory_ref parent, std::size_t offset, std::size_t bytes) {
  if (const auto known = by_place_.find({offset, bytes}); known != by_place_.end())
    return known->second;
  const cl_buffer_region part{offset, bytes};
  by_age_.push_back(memory{create(COMPUTE_CL(clCreateSubBuffer), parent, cl_mem_flags{0},
                                  cl_buffer_create_type{CL_BUFFER_CREATE_TYPE_REGION}, &part)});
  return by_place_[{offset, bytes}] = by_age_.back().get();
}

void sub_buffers::clear() noexcept {
  by_place_.clear();
  while (!by_age_.empty())
    by_age_.pop_back();
}

} // namespace compute::driver
