#include "bench.hpp"

#include <algorithm>
#include <ctime>
#include <thread>

namespace compute::bench {

namespace {

/// A turn lasts about this long, unless the work takes longer.
constexpr double turn_seconds = 0.02;
constexpr double row_seconds = 4;
constexpr std::size_t least_turns = 5;
constexpr std::size_t most_turns = 21;

/// Waits until the process is idle. A library's threads may spin for a while after its last call.
void let_threads_settle() {
  for (int tries = 0; tries < 100; ++tries) {
    const auto before = std::clock();
    std::this_thread::sleep_for(std::chrono::milliseconds{20});
    if (std::clock() - before < CLOCKS_PER_SEC / 100)
      return;
  }
}

struct contender {
  explicit contender(const timer& work) : time{work} {
    time(1);
    const auto once = time(1);
    count = static_cast<std::size_t>(std::clamp(turn_seconds / once, 1.0, 1000.0));
  }

  double take_turn() {
    const auto seconds = time(count);
    samples.push_back(seconds / static_cast<double>(count));
    return seconds;
  }

  double median() {
    std::sort(samples.begin(), samples.end());
    return samples[samples.size() / 2];
  }

  const timer& time;
  std::size_t count;
  std::vector<double> samples;
};

} // namespace

suite::suite(int position, void (*function)(run&)) noexcept
    : place{position}, measure{function}, next{std::exchange(first, this)} {}

bool run::wants(const std::string& name) const {
  return name.find(filter) != std::string::npos;
}

void run::compare(const std::string& name, const timer& ours,
                  const std::vector<baseline>& baselines,
                  const std::function<void(notes&)>& check) {
  std::vector<contender> all{contender{ours}};
  for (const auto& other : baselines)
    all.emplace_back(other.time);
  double spent = 0;
  for (std::size_t turn = 0; turn < least_turns || (turn < most_turns && spent < row_seconds);
       ++turn)
    for (auto& next : all)
      spent += next.take_turn();
  notes extra;
  try {
    check(extra);
  } catch (const std::exception& error) {
    throw std::runtime_error{name + ": " + error.what()};
  }
  for (std::size_t i = 0; i < baselines.size(); ++i)
    results.add({name, info.name, baselines[i].name, all[0].median(), all[i + 1].median(),
                 baselines[i].target, extra});
}

timer undisturbed(const run& on, timer time) {
  return [time = std::move(time), on_cpu = !on.on_gpu()](std::size_t count) {
    auto seconds = time(1);
    if (count > 1 || seconds < 0.1)
      seconds = time(count);
    if (on_cpu)
      let_threads_settle();
    return seconds;
  };
}

void require(bool is_right, const std::string& what) {
  if (!is_right)
    throw std::runtime_error{what};
}

} // namespace compute::bench
