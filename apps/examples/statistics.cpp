// Finds the statistics of a file of any size, by streaming it through the device in chunks.

#include "example.hpp"
#include "terminal/progress.hpp"

#include <fmt/core.h>

#include <cmath>
#include <filesystem>
#include <fstream>

namespace {

using namespace compute;
using example::checked;

constexpr std::size_t run_length = 1024;

// Each work item gives the least and the greatest value of a run, its mean, and the sum of its
// squared deviations. Unlike plain sums of squares, those lose no digits to a large mean.
constexpr auto kernel = R"(
  kernel void summarize(global const float* values, ulong count, global float4* runs) {
    size_t first = get_global_id(0) * RUN, end = min(first + RUN, (size_t)count);
    float least = INFINITY, most = -INFINITY, base = values[first], sum = 0, spread = 0;
    for (size_t i = first; i < end; ++i) {
      least = fmin(least, values[i]);
      most = fmax(most, values[i]);
      sum += values[i] - base;
    }
    float mean = base + sum / (end - first);
    for (size_t i = first; i < end; ++i)
      spread += (values[i] - mean) * (values[i] - mean);
    runs[get_global_id(0)] = (float4)(least, most, mean, spread);
  }
)";

struct summary {
  void add(const float4& run, std::size_t length) {
    const auto share = static_cast<double>(length) / static_cast<double>(count + length);
    const auto shift = run[2] - mean;
    least = std::min(least, run[0]);
    most = std::max(most, run[1]);
    mean += shift * share;
    spread += run[3] + shift * shift * share * static_cast<double>(count);
    count += length;
  }

  std::size_t count = 0;
  float least = INFINITY;
  float most = -INFINITY;
  double mean = 0;
  double spread = 0;
};

void report(std::vector<std::string> words) {
  terminal::arguments line{"example-statistics", "Summarizes a file of any size.", COMPUTE_VERSION};
  std::string path;
  std::optional<std::size_t> limit;
  line.option("FILE", path, "Raw float32 values, as from numpy.ndarray.tofile");
  line.option("--memory-limit", limit, "Use only so many bytes of the device");
  line.require("FILE");
  if (!line.parse(std::move(words)))
    return;
  const auto bytes = std::filesystem::file_size(path);
  std::ifstream file{path, std::ios::binary};
  if (bytes == 0 || bytes % sizeof(float) != 0 || path.ends_with(".npy"))
    throw std::runtime_error{path + " does not hold raw float32 values"};
  const auto total = bytes / sizeof(float);

  example::environment on{static_cast<std::int64_t>(limit.value_or(0))};
  const auto memory = checked(on.manager.default_device()).global_memory;
  const auto chunk = std::clamp<std::size_t>(memory / 64 / run_length, 1, 4096) * run_length;
  const auto summarize = checked(on.manager.spawn(
      kernel, "summarize", build_options{.macros = {{"RUN", std::to_string(run_length)}}},
      [](const host_array<float>& values) {
        return nd_range{.global = {(values.size() + run_length - 1) / run_length}};
      },
      in<host_array<float>>{}, scalar<std::uint64_t>{}, out<float4>{}));

  using request = std::tuple<host_array<float>, std::uint64_t>;
  auto read = [&, left = total]() mutable -> std::optional<request> {
    const auto count = std::min(left, chunk);
    if (count == 0)
      return std::nullopt;
    left -= count;
    auto values = checked(on.manager.make_host_array<float>(count));
    if (!file.read(reinterpret_cast<char*>(values.data()),
                   static_cast<std::streamsize>(count * sizeof(float))))
      throw std::runtime_error{"cannot read " + path};
    return request{std::move(values), count};
  };
  std::optional<terminal::progress> bar{path};
  const auto merge = [&](summary so_far, const std::vector<float4>& runs) {
    for (const auto& run : runs)
      so_far.add(run, std::min(run_length, total - so_far.count));
    bar->show(static_cast<double>(so_far.count) / static_cast<double>(total));
    return so_far;
  };
  const auto all = checked(stream_reduce(on.system, summarize, read, summary{}, merge).get());
  bar.reset();
  fmt::print("count {}\nmin {}\nmax {}\nmean {:.7g}\ndeviation {:.7g}\n", all.count, all.least,
             all.most, all.mean, std::sqrt(all.spread / static_cast<double>(all.count)));
}

} // namespace

int main(int argc, char** argv) {
  return terminal::exit_status("example-statistics", report, argc, argv);
}
