// Small requests: alone, many at once, through a chain, and as a replay.

#include "increment.hpp"

#include "compute/actors/pipeline.hpp"
#include "compute/actors/recording.hpp"

namespace compute::bench {

namespace {

using small_array = std::vector<int>;
using small_actor = actor_of<small_array(small_array)>;

constexpr std::size_t small_count = 1024;

/// Compares `width` requests at once to an actor that runs `stages` kernels.
void compare_small(run& on, const std::string& name, const small_actor& receiver, int stages,
                   std::size_t width, double target) {
  small_array input(small_count);
  fill_rising(input);
  std::vector<small_array> replies(width);
  const auto ours = requests<small_array>(
      on.system, receiver, [&](std::size_t) { return std::tuple{input}; },
      [&](std::size_t i, small_array reply) { replies[i] = std::move(reply); }, width);

  const opencl by_hand{on};
  const kept_kernels kept{by_hand, small_count, static_cast<std::size_t>(stages)};
  const pinned<int> staged{by_hand, (width + 1) * small_count};
  small_array plain(staged.values().size());
  const auto from = [&](std::span<int> memory) {
    fill_rising(memory.last(small_count));
    return timed([&kept, memory, width] {
      for (std::size_t i = 0; i < width; ++i)
        kept.enqueue(memory.last(small_count).data(), &memory[i * small_count],
                     i + 1 == width ? CL_TRUE : CL_FALSE);
    });
  };
  on.compare(name, ours,
             {{"kept buffers, pinned memory", from(staged.values()), target},
              {"kept buffers, plain memory", from(plain), target}},
             [&](notes&) {
               for (std::size_t i = 0; i < width; ++i)
                 for (const std::span<int> result :
                      {std::span{replies[i]}, staged.values().subspan(i * small_count, small_count),
                       std::span{plain}.subspan(i * small_count, small_count)})
                   require_rising(result, small_count, stages);
             });
}

void compare_replay(run& on) {
  constexpr std::size_t launches = 100;
  small_array start(small_count);
  fill_rising(start);
  const auto code = value_of(on.mgr.build(increment_source));
  const std::array memory{value_of(on.mgr.make_buffer(start)), value_of(on.mgr.make_buffer(start))};
  recording<> steps;
  for (std::size_t i = 0; i < launches; ++i)
    value_of(steps.launch(code, "increment", {.global = {small_count}}, memory.at(i % 2),
                          memory.at(1 - i % 2)));
  std::uint64_t our_rounds = 0;
  const auto ours = requests<std::uint64_t>(
      on.system, value_of(on.mgr.spawn(steps.finish(rounds{}))),
      [](std::size_t) { return std::tuple{launch{}}; },
      [&](std::size_t, std::uint64_t count) { our_rounds += count; });

  const opencl by_hand{on};
  kept_kernels kept{by_hand, small_count};
  kept.queue.enqueueWriteBuffer(kept.buffers[0], CL_TRUE, 0, small_count * sizeof(int),
                                start.data());
  std::uint64_t their_rounds = 0;
  const auto theirs = timed([&] {
    for (std::size_t i = 0; i < launches; ++i) {
      kept.kernels[0].setArg(0, kept.buffers.at(i % 2));
      kept.kernels[0].setArg(1, kept.buffers.at(1 - i % 2));
      kept.queue.enqueueNDRangeKernel(kept.kernels[0], cl::NullRange, small_count);
    }
    kept.queue.finish();
    ++their_rounds;
  });
  on.compare("replay", ours, {{"arguments set and enqueued by hand", theirs, 1}}, [&](notes&) {
    require_rising(value_of(memory[0].read()), small_count,
                   static_cast<int>(our_rounds * launches));
    kept.queue.enqueueReadBuffer(kept.buffers[0], CL_TRUE, 0, small_count * sizeof(int),
                                 start.data());
    require_rising(start, small_count, static_cast<int>(their_rounds * launches));
  });
}

void measure_messages(run& on) {
  const auto spawn = [&]() -> small_actor {
    return value_of(on.mgr.spawn(increment_source, "increment", in<int>{}, out<int>{}));
  };
  if (on.wants("trip"))
    compare_small(on, "trip", spawn(), 1, 1, on.on_gpu() ? 1.25 : 1);
  if (on.wants("in-flight"))
    compare_small(on, "in-flight", spawn(), 1, 1000, on.on_gpu() ? 0.6 : 1.25);
  if (on.wants("chain")) {
    const auto& x = spawn;
    compare_small(on, "chain",
                  value_of(on.mgr.spawn(chain(x(), x(), x(), x(), x(), x(), x(), x(), x(), x()))),
                  10, 1, 1.2);
  }
  if (on.wants("replay"))
    compare_replay(on);
}

const suite message_suite{10, measure_messages};

} // namespace

} // namespace compute::bench
