// The latency of small requests beside long work, and the time of that work alone.

#include "client.hpp"
#include "crowd.hpp"

#include "compute/algorithms/matmul.hpp"

#include <fmt/core.h>

#include <thread>

namespace compute::bench {

namespace {

constexpr std::size_t long_runs = 5;

/// The latencies of one waiting client, alone and beside long work.
struct encounter {
  /// `long_work` must be warm. The client sends only while that runs.
  encounter(const run& on, const timer& long_work) {
    crowd one{1};
    const auto small = spawn_small_transform(on);
    one.start(on, small).finish(0.05);
    for (std::size_t turn = 0; turn < long_runs; ++turn) {
      alone.add(one.start(on, small).finish(0.1).times);
      auto work = std::async(std::launch::async, long_work, std::size_t{1});
      // The long work must reach the device first.
      std::this_thread::sleep_for(std::chrono::milliseconds{10});
      auto client = one.start(on, small);
      neighbour_seconds += work.get() / long_runs;
      beside.add(client.finish().times);
      one.check(is_transformed);
    }
  }

  /// Adds the rows of the p99. `most_ratio` and `most_seconds` are targets, or zero.
  void add_rows(run& on, const std::string& name, double most_ratio, double most_seconds) const {
    auto extra = quantiles_of(beside);
    extra["max_us"] = beside.quantile_us(1);
    extra["requests"] = static_cast<double>(beside.count());
    extra["neighbour_seconds"] = neighbour_seconds;
    const auto p99 = beside.quantile_us(0.99) / 1e6;
    on.results.add({name, on.info.name, "its p99 alone", p99, alone.quantile_us(0.99) / 1e6,
                    most_ratio, extra});
    if (most_seconds > 0)
      on.results.add({name, on.info.name, fmt::format("a limit of {:g} ms", most_seconds * 1e3),
                      p99, most_seconds, 1, extra});
  }

  terminal::latencies alone;
  terminal::latencies beside;
  double neighbour_seconds = 0;
};

constexpr auto narrow_source = R"(
  kernel void stir(global const uint* steps, global uint* out) {
    uint x = 1;
    for (uint i = steps[0]; i > 0; --i)
      x = (x ^ (x >> 15)) * 2654435761u + i;
    out[0] = x;
  }
)";

std::uint32_t stirred(std::uint32_t steps) {
  std::uint32_t x = 1;
  for (auto i = steps; i > 0; --i)
    x = (x ^ (x >> 15)) * 2654435761U + i;
  return x;
}

void measure_narrow(run& on, const std::string& name) {
  using words = std::vector<std::uint32_t>;
  std::uint32_t steps = 1 << 22;
  words reply;
  const auto narrow = requests<words>(
      on.system,
      value_of(on.mgr.spawn(narrow_source, "stir", in<std::uint32_t>{}, out<std::uint32_t>{})),
      [&](std::size_t) { return std::tuple{words{steps}}; },
      [&](std::size_t, words values) { reply = std::move(values); });
  narrow(1);
  steps = static_cast<std::uint32_t>(std::min(steps * 0.2 / std::min(narrow(1), narrow(1)), 4e9));
  const encounter met{on, narrow};
  require(reply == words{stirred(steps)}, name + ": the long kernel's result is wrong");
  met.add_rows(on, name, on.on_gpu() ? 3 : 0, on.on_gpu() ? 0 : 0.02);
}

void measure_product(run& on, const std::string& beside_name, const std::string& alone_name) {
  using resident = matrix<buffer<float>>;
  const std::size_t n = on.on_gpu() ? 16384 : 3072;
  const check::product_shape size{n, n, n};
  if (n * n * sizeof(float) > std::min(on.info.max_allocation, on.info.global_memory / 6))
    return;
  const auto values = check::seeded_values<float>(n * n, 1);
  const resident left{value_of(on.mgr.make_buffer(values)), n, n};
  const resident right{value_of(on.mgr.make_buffer(values)), n, n};
  buffer<float> last;
  const auto send = requests<resident>(
      on.system, value_of(on.mgr.spawn_matmul<buffer<float>>()),
      [&](std::size_t) {
        last = {};
        return std::tuple{left, right};
      },
      [&](std::size_t, resident c) { last = std::move(c.data); });
  const auto product = timed([&] {
    send(1);
    value_of(last.ready());
  });
  const auto checked_error = [&](const std::string& name) {
    const auto error = check::product_error<float>(size, values, values, value_of(last.read()));
    require(error <= check::allowed_error<float>(size), name + ": the product is wrong");
    return error;
  };
  product(1);
  if (on.wants(beside_name)) {
    const encounter met{on, product};
    checked_error(beside_name);
    met.add_rows(on, beside_name, 0, on.on_gpu() ? 0.002 : 0.02);
  }
  if (on.wants(alone_name)) {
    std::array<double, long_runs> seconds{};
    for (auto& next : seconds)
      next = product(1);
    std::sort(seconds.begin(), seconds.end());
    const notes extra{{"flops", size.flops()}, {"error", checked_error(alone_name)}};
    on.results.add({alone_name, on.info.name, "nothing", seconds[long_runs / 2], 0, 0, extra});
  }
}

void measure_neighbours(run& on) {
  if (const std::string name = "beside narrow"; on.wants(name))
    measure_narrow(on, name);
  if (on.wants("beside product") || on.wants("long product"))
    measure_product(on, "beside product", "long product");
}

const suite neighbour_suite{13, measure_neighbours};

} // namespace

} // namespace compute::bench
