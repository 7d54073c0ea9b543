// Large requests: arrays, vectors, images and streams.

#include "increment.hpp"

#include "compute/actors/stream.hpp"

#include <cstring>

namespace compute::bench {

namespace {

using pooled = host_array<int>;

pooled rising_array(run& on, std::size_t count) {
  auto values = value_of(on.mgr.make_host_array<int>(count));
  fill_rising(values);
  return values;
}

auto spawn_for_arrays(run& on) {
  return value_of(on.mgr.spawn(increment_source, "increment", in<pooled>{}, out<pooled>{}));
}

void compare_host_array(run& on, const std::string& name, std::size_t count) {
  const auto input = rising_array(on, count);
  pooled reply;
  const auto ours = requests<pooled>(
      on.system, spawn_for_arrays(on),
      [&](std::size_t) {
        reply = {};
        return std::tuple{input};
      },
      [&](std::size_t, pooled result) { reply = std::move(result); });
  const auto check = [&](std::span<const int> theirs) {
    require_rising(std::as_const(reply), count, 1);
    require_rising(theirs, count, 1);
  };

  const opencl by_hand{on};
  if (!on.info.shares_host_memory) {
    const kept_kernels kept{by_hand, count};
    const pinned<int> from{by_hand, count};
    const pinned<int> to{by_hand, count};
    fill_rising(from.values());
    const auto theirs =
        timed([&] { kept.enqueue(from.values().data(), to.values().data(), CL_TRUE); });
    on.compare(name, ours, {{"kept pinned buffers", theirs, 1.15}},
               [&](notes&) { check(to.values()); });
    return;
  }
  // The same kind of memory as ours, so that both have huge pages.
  auto from = rising_array(on, count);
  auto to = rising_array(on, count);
  const auto bytes = count * sizeof(int);
  const cl::Buffer source{by_hand.context, CL_MEM_USE_HOST_PTR, bytes, from.data()};
  const cl::Buffer result{by_hand.context, CL_MEM_USE_HOST_PTR, bytes, to.data()};
  auto kernel = by_hand.build(increment_source, "increment");
  kernel.setArg(0, source);
  kernel.setArg(1, result);
  const auto theirs = timed([&] {
    by_hand.queue.enqueueNDRangeKernel(kernel, cl::NullRange, count);
    by_hand.queue.enqueueUnmapMemObject(
        result, by_hand.queue.enqueueMapBuffer(result, CL_TRUE, CL_MAP_READ, 0, bytes));
  });
  on.compare(name, ours, {{"host memory used in place", theirs, 1.25}}, [&](notes&) { check(to); });
  by_hand.queue.finish();
}

void compare_vector(run& on, const std::string& name, std::size_t count) {
  std::vector<int> values(count);
  fill_rising(values);
  const auto input = values;
  int turns = 0;
  const auto ours = requests<std::vector<int>>(
      on.system, value_of(on.mgr.spawn(increment_source, "increment_in_place", in_out<int>{})),
      [&](std::size_t) { return std::tuple{std::move(values)}; },
      [&](std::size_t, std::vector<int> reply) {
        values = std::move(reply);
        ++turns;
      });

  const opencl by_hand{on};
  auto kernel = by_hand.build(increment_source, "increment_in_place");
  std::vector<int> result;
  const auto theirs = timed([&] {
    const auto bytes = count * sizeof(int);
    const cl::Buffer memory{by_hand.context, 0, bytes};
    by_hand.queue.enqueueWriteBuffer(memory, CL_FALSE, 0, bytes, input.data());
    kernel.setArg(0, memory);
    by_hand.queue.enqueueNDRangeKernel(kernel, cl::NullRange, count);
    result = std::vector<int>(count);
    by_hand.queue.enqueueReadBuffer(memory, CL_TRUE, 0, bytes, result.data());
  });
  on.compare(name, ours, {{"new buffers, fresh vector", theirs, on.on_gpu() ? 0.25 : 0}},
             [&](notes&) {
               require_rising(values, count, turns);
               require_rising(result, count, 1);
             });
}

constexpr auto invert_source = R"(
  kernel void invert(read_only image2d_t in, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, 1 - read_imagef(in, at));
  }
)";

void compare_image(run& on, const std::string& name) {
  constexpr std::size_t side = 4096;
  auto picture = value_of(on.mgr.make_host_image({{side, side}}));
  unsigned next = 0;
  for (auto& channel : picture.bytes())
    channel = static_cast<std::byte>(next++ % 251);
  const auto pixels = std::as_const(picture).bytes();
  host_image reply;
  const auto ours = requests<host_image>(
      on.system,
      value_of(on.mgr.spawn(invert_source, "invert", in<host_image>{}, out<host_image>{})),
      [&](std::size_t) {
        reply = {};
        return std::tuple{picture};
      },
      [&](std::size_t, host_image result) { reply = std::move(result); });

  const opencl by_hand{on};
  const pinned<std::byte> from{by_hand, pixels.size()};
  const pinned<std::byte> to{by_hand, pixels.size()};
  std::copy(pixels.begin(), pixels.end(), from.values().begin());
  // Where the images are the host's memory, writing and reading them copies nothing.
  const bool in_place = on.info.shares_host_memory;
  const auto image_for = [&](std::span<std::byte> memory) {
    return cl::Image2D{by_hand.context,
                       in_place ? cl_mem_flags{CL_MEM_USE_HOST_PTR} : 0,
                       {CL_RGBA, CL_UNORM_INT8},
                       side,
                       side,
                       0,
                       in_place ? memory.data() : nullptr};
  };
  const auto source = image_for(from.values());
  const auto result = image_for(to.values());
  auto kernel = by_hand.build(invert_source, "invert");
  kernel.setArg(0, source);
  kernel.setArg(1, result);
  const auto theirs = timed([&] {
    const cl::array<cl::size_type, 3> all{side, side, 1};
    const auto& queue = by_hand.queue;
    if (!in_place)
      queue.enqueueWriteImage(source, CL_FALSE, {}, all, 0, 0, from.values().data());
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, {side, side});
    cl::size_type pitch = 0;
    if (in_place)
      queue.enqueueUnmapMemObject(
          result, queue.enqueueMapImage(result, CL_FALSE, CL_MAP_READ, {}, all, &pitch, nullptr));
    else
      queue.enqueueReadImage(result, CL_FALSE, {}, all, 0, 0, to.values().data());
    queue.finish();
  });

  std::vector<std::uint64_t> looped(pixels.size() / 8);
  const auto loop = timed([&] {
    for (std::size_t i = 0; i < looped.size(); ++i) {
      std::uint64_t eight = 0;
      std::memcpy(&eight, &pixels[8 * i], 8);
      looped[i] = ~eight;
    }
  });
  on.compare(name, ours,
             {{in_place ? "kept images in place" : "kept images, pinned memory", theirs, 1.2},
              {"a host loop", loop}},
             [&](notes&) {
               for (const auto found : {std::as_const(reply).bytes(), std::as_bytes(to.values())})
                 require(found.size() == pixels.size() &&
                             std::memcmp(found.data(), looped.data(), found.size()) == 0,
                         "a picture is wrong");
             });
}

void compare_stream(run& on, const std::string& name, std::size_t chunks) {
  constexpr std::size_t count = std::size_t{8} << 20;
  constexpr auto bytes = count * sizeof(int);
  const auto input = rising_array(on, count);
  const auto receiver = spawn_for_arrays(on);
  pooled last;
  const auto ours = timed([&] {
    const auto produce = [&, left = chunks]() mutable {
      return left-- > 0 ? std::optional{input} : std::nullopt;
    };
    const auto tally = [&](std::size_t seen, pooled reply) {
      last = std::move(reply);
      return seen + 1;
    };
    require(value_of(stream_reduce(on.system, receiver, produce, std::size_t{0}, tally)) == chunks,
            "a chunk is missing");
  });

  const opencl up{on};
  const opencl down{on};
  const pinned<int> from{up, count};
  const pinned<int> to{down, count};
  fill_rising(from.values());
  const cl::Buffer written{up.context, 0, bytes};
  const cl::Buffer read{up.context, CL_MEM_COPY_HOST_PTR, bytes, from.values().data()};
  const auto theirs = timed([&] {
    for (std::size_t i = 0; i < chunks; ++i) {
      up.queue.enqueueWriteBuffer(written, CL_FALSE, 0, bytes, from.values().data());
      down.queue.enqueueReadBuffer(read, CL_FALSE, 0, bytes, to.values().data());
      up.queue.flush();
      down.queue.flush();
    }
    up.queue.finish();
    down.queue.finish();
  });
  on.compare(name, ours, {{"pinned copies both ways at once", theirs, on.on_gpu() ? 1 / 0.85 : 0}},
             [&](notes& extra) {
               require_rising(std::as_const(last), count, 1);
               require_rising(to.values(), count, 0);
               extra["bytes"] = static_cast<double>(2 * chunks * bytes);
             });
}

void measure_transfers(run& on) {
  const std::size_t mebibytes = on.on_gpu() ? 256 : 64;
  const auto size = ' ' + std::to_string(mebibytes) + " MiB";
  if (on.wants("host_array" + size))
    compare_host_array(on, "host_array" + size, mebibytes << 18);
  if (on.wants("vector" + size))
    compare_vector(on, "vector" + size, mebibytes << 18);
  if (on.info.images && on.wants("image invert"))
    compare_image(on, "image invert");
  if (const auto* const name = on.on_gpu() ? "stream 4 GiB" : "stream 1 GiB"; on.wants(name))
    compare_stream(on, name, on.on_gpu() ? 128 : 32);
}

const suite transfer_suite{20, measure_transfers};

} // namespace

} // namespace compute::bench
