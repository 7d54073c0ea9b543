// One request of 4 KiB at a time, beside a blocking round trip in hand-written OpenCL.

#include "increment.hpp"

#include "compute/algorithms/transform.hpp"
#include "compute/scheduling.hpp"

namespace compute::bench {

namespace {

constexpr std::size_t lone_count = 1024;

constexpr auto lone_source = R"(
  kernel void scale(global const float* in, global float* out) {
    out[get_global_id(0)] = 2 * in[get_global_id(0)] + 1;
  }
  kernel void reread(global const int* in, global int* out) {
    int sum = 0;
    for (size_t i = 0; i < 1000; ++i)
      sum += in[(get_global_id(0) + i) % 1024];
    out[get_global_id(0)] = sum;
  }
  kernel void tally(global int* counts) {
    for (size_t i = 0; i < 1000; ++i)
      atomic_add(counts + (get_global_id(0) + i) % 1024, 1);
  }
)";

/// Compares an actor with a kernel of `lone_source`. Element i of the input is i, and that of the
/// result must be `right(i)`.
template <class T>
void compare_lone(run& on, const std::string& name,
                  const actor_of<std::vector<T>(std::vector<T>)>& receiver, const char* kernel_name,
                  double target, std::size_t (*right)(std::size_t)) {
  std::vector<T> input(lone_count);
  std::iota(input.begin(), input.end(), T{});
  std::vector<T> reply;
  const auto ours = requests<std::vector<T>>(
      on.system, receiver, [&](std::size_t) { return std::tuple{input}; },
      [&](std::size_t, std::vector<T> values) { reply = std::move(values); });

  const opencl by_hand{on};
  auto kernel = by_hand.build(lone_source, kernel_name);
  std::vector<cl::Buffer> kept;
  for (cl_uint i = 0; i < kernel.getInfo<CL_KERNEL_NUM_ARGS>(); ++i)
    kernel.setArg(i, kept.emplace_back(by_hand.context, CL_MEM_READ_WRITE, lone_count * sizeof(T)));
  const pinned<T> staged{by_hand, 2 * lone_count};
  std::vector<T> plain(2 * lone_count);
  const auto from = [&](std::span<T> memory) {
    std::copy(input.begin(), input.end(), memory.begin());
    return timed([&, memory] {
      by_hand.queue.enqueueWriteBuffer(kept.front(), CL_FALSE, 0, lone_count * sizeof(T),
                                       memory.data());
      by_hand.queue.enqueueNDRangeKernel(kernel, cl::NullRange, lone_count);
      by_hand.queue.enqueueReadBuffer(kept.back(), CL_TRUE, 0, lone_count * sizeof(T),
                                      &memory[lone_count]);
    });
  };
  on.compare(name, ours,
             {{"kept buffers, pinned memory", from(staged.values()), target},
              {"kept buffers, plain memory", from(plain), target}},
             [&](notes&) {
               std::vector<T> wanted(lone_count);
               for (std::size_t i = 0; i < lone_count; ++i)
                 wanted[i] = static_cast<T>(right(i));
               for (const std::span<T> result : {std::span{reply}, staged.values().last(lone_count),
                                                 std::span{plain}.last(lone_count)})
                 require(std::equal(result.begin(), result.end(), wanted.begin(), wanted.end()),
                         "a result is wrong");
             });
}

std::size_t scaled(std::size_t i) {
  return 2 * i + 1;
}

std::size_t sum_of_window(std::size_t first) {
  std::size_t sum = 0;
  for (std::size_t i = 0; i < 1000; ++i)
    sum += (first + i) % lone_count;
  return sum;
}

void measure_lone(run& on) {
  if (const std::string name = "lone transform"; on.wants(name))
    compare_lone<float>(
        on, name, value_of(on.mgr.spawn(transform{2 * expr::_1 + 1, in<float>{}, out<float>{}})),
        "scale", 1, scaled);
  if (const std::string name = "lone independent"; on.wants(name))
    compare_lone<float>(
        on, name,
        value_of(on.mgr.spawn(lone_source, "scale", in<float>{}, out<float>{}, independent{})),
        "scale", 1, scaled);
  // These two would be slow if their kernels used the host's memory across a bus.
  if (const std::string name = "lone rereading"; on.wants(name))
    compare_lone<int>(on, name,
                      value_of(on.mgr.spawn(lone_source, "reread", in<int>{}, out<int>{})),
                      "reread", 0, sum_of_window);
  if (const std::string name = "lone atomics"; on.wants(name))
    compare_lone<int>(on, name, value_of(on.mgr.spawn(lone_source, "tally", in_out<int>{})),
                      "tally", 0, [](std::size_t i) { return i + 1000; });
}

const suite lone_suite{11, measure_lone};

} // namespace

} // namespace compute::bench
