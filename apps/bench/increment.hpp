#pragma once

#include "client.hpp"
#include "opencl.hpp"

#include "compute/std_vectors.hpp"

#include <numeric>

/// What the rows about messages and transfers share.
namespace compute::bench {

inline constexpr auto increment_source = R"(
  kernel void increment(global const int* in, global int* out) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1;
  }
  kernel void increment_in_place(global int* data) { data[get_global_id(0)] += 1; }
)";

/// Host memory that the device reads at full speed, as hand-written code gets it.
template <class T>
class pinned {
public:
  pinned(const opencl& by_hand, std::size_t count)
      : queue_{by_hand.queue}, memory_{by_hand.context, CL_MEM_ALLOC_HOST_PTR, count * sizeof(T)},
        values_{static_cast<T*>(queue_.enqueueMapBuffer(
                    memory_, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, count * sizeof(T))),
                count} {}

  pinned(const pinned&) = delete;
  pinned& operator=(const pinned&) = delete;

  ~pinned() {
    clEnqueueUnmapMemObject(queue_(), memory_(), values_.data(), 0, nullptr, nullptr);
    clFinish(queue_());
  }

  std::span<T> values() const noexcept { return values_; }

private:
  cl::CommandQueue queue_;
  cl::Buffer memory_;
  std::span<T> values_;
};

inline void fill_rising(std::span<int> values) {
  std::iota(values.begin(), values.end(), 0);
}

/// Throws unless there are `count` values that rise from `first`.
inline void require_rising(std::span<const int> values, std::size_t count, int first) {
  require(values.size() == count &&
              std::all_of(values.begin(), values.end(), [&](int x) { return x == first++; }),
          "a result is wrong");
}

/// Kernels that add 1 in a row, with their buffers kept and their arguments set.
struct kept_kernels {
  kept_kernels(const opencl& by_hand, std::size_t size, std::size_t stages = 1)
      : queue{by_hand.queue}, count{size}, buffers{
                                               cl::Buffer{by_hand.context, 0, size * sizeof(int)},
                                               cl::Buffer{by_hand.context, 0, size * sizeof(int)}} {
    const auto code = by_hand.compile(increment_source);
    for (std::size_t i = 0; i < stages; ++i) {
      kernels.emplace_back(code, "increment");
      kernels[i].setArg(0, buffers.at(i % 2));
      kernels[i].setArg(1, buffers.at(1 - i % 2));
    }
  }

  void enqueue(const int* in, int* out, cl_bool wait) const {
    queue.enqueueWriteBuffer(buffers[0], CL_FALSE, 0, count * sizeof(int), in);
    for (const auto& kernel : kernels)
      queue.enqueueNDRangeKernel(kernel, cl::NullRange, count);
    queue.enqueueReadBuffer(buffers.at(kernels.size() % 2), wait, 0, count * sizeof(int), out);
  }

  cl::CommandQueue queue;
  std::size_t count;
  std::array<cl::Buffer, 2> buffers;
  std::vector<cl::Kernel> kernels;
};

} // namespace compute::bench
