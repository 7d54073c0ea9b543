// Generated transforms and a fused dot product, beside the quickest of several hand-written
// kernels.

#include "client.hpp"
#include "opencl.hpp"
#include "transform_boost.hpp"

#include "compute/algorithms/evaluate.hpp"
#include "compute/algorithms/transform.hpp"

#include <fmt/core.h>

#include <cmath>
#include <numeric>

namespace compute::bench {

namespace {

/// `T` is a float or a vector of them. An item takes `TURNS` of those, `STRIDE` apart.
constexpr const char* hand_written_source = R"(
#define FIRST (STRIDE == 1 ? get_global_id(0) * TURNS : get_global_id(0))

kernel void map(global const T* restrict xs, global const T* restrict ys, global T* restrict to) {
  for (size_t turn = 0, i = FIRST; turn < TURNS; ++turn, i += STRIDE) {
    const T x = xs[i], y = ys[i];
#if STREAMING && defined(__x86_64__)
    __builtin_nontemporal_store(FORMULA, to + i);
#else
    to[i] = FORMULA;
#endif
  }
}

kernel void products(global const T* xs, global const T* ys, global float* sums) {
  local float parts[GROUP];
  union { T whole; float lanes[sizeof(T) / 4]; } sum = {(T)(0)};
  for (size_t turn = 0, i = FIRST; turn < TURNS; ++turn, i += STRIDE)
    sum.whole += xs[i] * ys[i];
  const size_t id = get_local_id(0);
  parts[id] = 0;
  for (size_t lane = 0; lane < sizeof(T) / 4; ++lane)
    parts[id] += sum.lanes[lane];
  for (size_t rest = GROUP / 2; rest > 0; rest /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id < rest)
      parts[id] += parts[id + rest];
  }
  if (id == 0)
    sums[get_group_id(0)] = parts[0];
}
)";

/// One way to write a kernel by hand.
struct hand_shape {
  std::size_t lanes;
  std::size_t group;
  std::size_t turns = 1;
  bool streaming = false;
};

/// A row: one formula in the language and in OpenCL C.
struct transform_row {
  const char* name;
  const char* script;
  const char* opencl;
  std::size_t arrays_read;
  double (*exact)(double x, double y);
};

constexpr std::array<transform_row, 3> transform_rows{{
    {"2.5 x + y", "2.5 * _1 + _2", "2.5f * x + y", 2,
     [](double x, double y) { return 2.5 * x + y; }},
    {"pi sqrt(2 + x)", "pi * sqrt(2 + _1)", "M_PI_F * sqrt(2 + x)", 1,
     [](double x, double) { return M_PI * std::sqrt(2 + x); }},
    {"sin(x) exp(-y)", "sin(_1) * exp(-_2)", "sin(x) * exp(-y)", 2,
     [](double x, double y) { return std::sin(x) * std::exp(-y); }},
}};

std::vector<float> sawtooth(std::size_t count, std::size_t period) {
  std::vector<float> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = static_cast<float>(i % period) / static_cast<float>(period);
  return values;
}

constexpr std::size_t round_length = 6;

/// Turns a timer of rounds into one of single launches.
timer per_launch(const timer& rounds) {
  return [rounds](std::size_t count) {
    const auto whole = (count + round_length - 1) / round_length;
    return rounds(whole) * static_cast<double>(count) / static_cast<double>(whole * round_length);
  };
}

timer quickest(const std::vector<timer>& candidates) {
  std::vector<double> best(candidates.size(), HUGE_VAL);
  for (int turn = 0; turn < 5; ++turn)
    for (std::size_t i = 0; i < candidates.size(); ++i)
      best[i] = std::min(best[i], candidates[i](4));
  return candidates[static_cast<std::size_t>(std::min_element(best.begin(), best.end()) -
                                             best.begin())];
}

class transform_bench {
public:
  explicit transform_bench(run& on)
      : on_{on}, cl_{on}, count_{std::size_t{1} << (on.on_gpu() ? 26 : 24)},
        xs_{sawtooth(count_, 1021)}, ys_{sawtooth(count_, 509)},
        our_xs_{value_of(on.mgr.make_buffer(xs_))}, our_ys_{value_of(on.mgr.make_buffer(ys_))},
        their_xs_{upload(xs_)}, their_ys_{upload(ys_)}, their_results_{upload(ys_)} {}

  void measure(const std::string& name, const transform_row& row) {
    using floats = buffer<float>;
    const auto actor = value_of(on_.mgr.spawn(
        transform{value_of(expr::parse(row.script)), in<floats>{}, in<floats>{}, out<floats>{}}));
    std::vector<floats> round(round_length);
    const auto send_round = requests<floats>(
        on_.system, actor,
        [&](std::size_t) {
          return std::tuple{our_xs_, our_ys_};
        },
        [&](std::size_t i, floats results) { round.at(i) = std::move(results); }, round_length);
    // A resident result is answered on admission. Each round is awaited once the next is sent.
    // Requests can end out of order, so the time runs until each of the last round has.
    const auto ours = per_launch([&](std::size_t rounds) {
      return timed([&] {
        send_round(1);
        for (std::size_t i = 1; i < rounds; ++i) {
          auto earlier = round.back().ready();
          send_round(1);
          value_of(std::move(earlier));
        }
        for (const auto& results : round)
          value_of(results.ready());
      })(1);
    });

    std::vector<timer> candidates;
    for (const auto& shape :
         on_.on_gpu()
             ? std::vector<hand_shape>{{1, 256}, {4, 128}, {4, 256}, {4, 256, 4}}
             : std::vector<hand_shape>{
                   {1, 1024}, {8, 1, 1024}, {16, 1, 1024}, {8, 1, 1024, true}, {16, 1, 1024, true}})
      candidates.push_back(back_to_back(launcher(shape, "map", row.opencl)));
    std::vector<baseline> baselines{{"hand-written", quickest(candidates), 1.05}};
    if (const auto peer = boost_compute::transform(cl_.queue(), row.opencl, their_xs_(),
                                                   their_ys_(), their_results_(), count_))
      baselines.push_back({"Boost.Compute", back_to_back(peer), 1});

    on_.compare(name, ours, baselines, [&](notes& extra) {
      check_results(value_of(round.back().read()), row);
      for (const auto& other : baselines) {
        cl_.queue.enqueueFillBuffer(their_results_, -1.0F, 0, count_ * sizeof(float));
        other.time(1);
        check_results(download(count_), row);
      }
      extra["bytes"] = static_cast<double>((row.arrays_read + 1) * count_ * sizeof(float));
    });
  }

  /// Times `width` dot products that are under way together.
  void measure_dot(const std::string& name, std::size_t width) {
    using floats = buffer<float>;
    const auto actor = value_of(on_.mgr.spawn(transform{
        expr::_1 * expr::_2, in<floats>{}, in<floats>{}, reduced<float>{reduce_op::sum}}));
    double our_sum = 0;
    double hand_sum = 0;
    const auto pinned_bytes = width * count_ / 1024 * sizeof(float);
    const cl::Buffer pinned{cl_.context, CL_MEM_ALLOC_HOST_PTR, pinned_bytes};
    auto* const sums = static_cast<float*>(
        cl_.queue.enqueueMapBuffer(pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, pinned_bytes));
    std::vector<timer> candidates;
    for (const auto& shape :
         on_.on_gpu() ? std::vector<hand_shape>{{4, 256, 16}, {4, 256, 64}, {4, 256, 128}}
                      : std::vector<hand_shape>{{8, 1, 4096}, {16, 1, 4096}, {16, 1, 256}}) {
      const auto groups = count_ / shape.lanes / shape.turns / shape.group;
      candidates.push_back(timed([&, groups, launch = launcher(shape, "products", "x")] {
        for (std::size_t i = 0; i < width; ++i) {
          launch();
          cl_.queue.enqueueReadBuffer(their_results_, i + 1 == width ? CL_TRUE : CL_FALSE, 0,
                                      groups * sizeof(float), sums + i * groups);
        }
        hand_sum = std::accumulate(sums, sums + width * groups, 0.0) / static_cast<double>(width);
      }));
    }
    std::vector<baseline> baselines{
        {"hand-written", quickest(candidates), width == 1 && on_.on_gpu() ? 1.15 : 1.1}};
    if (const auto peer =
            boost_compute::inner_product(cl_.queue(), their_xs_(), their_ys_(), count_);
        peer && width == 1)
      baselines.push_back({"Boost.Compute", timed(peer), 1});
    const auto ours = requests<float>(
        on_.system, actor,
        [&](std::size_t) {
          return std::tuple{our_xs_, our_ys_};
        },
        [&](std::size_t, float sum) { our_sum = sum; }, width);
    on_.compare(name, ours, baselines, [&](notes& extra) {
      const auto exact = std::inner_product(xs_.begin(), xs_.end(), ys_.begin(), 0.0);
      extra["error"] = std::abs(our_sum - exact) / exact;
      extra["bytes"] = static_cast<double>(width * 2 * count_ * sizeof(float));
      require(extra["error"] < 1e-6 && std::abs(hand_sum - exact) < 1e-4 * exact, "a sum is wrong");
    });
    cl_.queue.enqueueUnmapMemObject(pinned, sums);
  }

private:
  cl::Buffer upload(const std::vector<float>& values) const {
    cl::Buffer memory{cl_.context, CL_MEM_READ_WRITE, count_ * sizeof(float)};
    cl_.queue.enqueueWriteBuffer(memory, CL_TRUE, 0, count_ * sizeof(float), values.data());
    return memory;
  }

  std::vector<float> download(std::size_t count) const {
    std::vector<float> values(count);
    cl_.queue.enqueueReadBuffer(their_results_, CL_TRUE, 0, count * sizeof(float), values.data());
    return values;
  }

  std::function<void()> launcher(const hand_shape& shape, const char* name,
                                 const char* formula) const {
    const auto items = count_ / shape.lanes / shape.turns;
    const auto macros =
        fmt::format("#define T float{}\n#define GROUP {}\n#define TURNS {}\n#define STRIDE {}\n"
                    "#define STREAMING {:d}\n#define FORMULA {}\n",
                    shape.lanes > 1 ? std::to_string(shape.lanes) : "", shape.group, shape.turns,
                    on_.on_gpu() ? items : 1, shape.streaming, formula);
    auto kernel = cl_.build(macros + hand_written_source, name, "-w");
    kernel.setArg(0, their_xs_);
    kernel.setArg(1, their_ys_);
    kernel.setArg(2, their_results_);
    return [this, kernel, items, group = shape.group] {
      cl_.queue.enqueueNDRangeKernel(kernel, cl::NullRange, items, group);
    };
  }

  timer back_to_back(const std::function<void()>& enqueue) const {
    return [this, enqueue](std::size_t count) {
      return timed(enqueue)(count) + timed([this] { cl_.queue.finish(); })(1);
    };
  }

  void check_results(const std::vector<float>& found, const transform_row& row) const {
    bool right = found.size() == count_;
    for (std::size_t i = 0; right && i < count_; ++i)
      right = std::abs(found[i] - row.exact(xs_[i], ys_[i])) < 3e-6;
    require(right, "a result is wrong");
  }

  run& on_;
  opencl cl_;
  std::size_t count_;
  std::vector<float> xs_;
  std::vector<float> ys_;
  buffer<float> our_xs_;
  buffer<float> our_ys_;
  cl::Buffer their_xs_;
  cl::Buffer their_ys_;
  cl::Buffer their_results_;
};

void measure_transforms(run& on) {
  std::optional<transform_bench> bench;
  const auto prepared = [&]() -> transform_bench& { return bench ? *bench : bench.emplace(on); };
  for (const auto& row : transform_rows)
    if (const auto name = std::string{"transform "} + row.name; on.wants(name))
      prepared().measure(name, row);
  if (const std::string name = "transform and sum x y"; on.wants(name))
    prepared().measure_dot(name, 1);
  if (const std::string name = "transform and sum x y, 16 at once"; on.wants(name))
    prepared().measure_dot(name, 16);
}

const suite transforms{50, measure_transforms};

} // namespace

} // namespace compute::bench
