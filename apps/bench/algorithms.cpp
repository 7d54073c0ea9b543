// The built-in actors beside other libraries, on resident data.

#include "client.hpp"
#include "matmul_check.hpp"
#include "peers/peer.hpp"

#include "compute/all.hpp"
#include "compute/float16.hpp"
#include "compute/native.hpp"
#include "values/narrow.hpp"

#include <fmt/core.h>

#include <bit>
#include <numeric>

namespace compute::bench {

namespace {

/// The most that our time may be over a library's, by its name. A library that is not named is left
/// out, and a target of zero means none.
using goals = std::map<std::string, double>;

timer timer_of(const rival& other) {
  if (!other.reset)
    return timed(other.run);
  return [other](std::size_t count) {
    double seconds = 0;
    for (std::size_t i = 0; i < count; ++i) {
      other.reset();
      seconds += timed(other.run)(1);
    }
    return seconds;
  };
}

/// Adds a row for each library. `error_of` measures a result, which is wrong above `allowed`.
template <class T>
void contest(run& on, const std::string& name, problem work, const goals& wanted, const timer& ours,
             const std::function<std::vector<T>()>& our_result,
             const std::function<double(const std::vector<T>&)>& error_of, double allowed,
             const notes& figures) {
  const auto shared = value_of(native::context_of(on.mgr));
  work.context = shared.handle;
  work.device = shared.device;
  work.device_name = on.info.name;
  work.on_cpu = on.info.type == device_type::cpu;
  bool compared = false;
  for (const auto* library = peer::first; library != nullptr; library = library->next) {
    const auto goal = wanted.find(library->name);
    const auto other = goal == wanted.end() ? std::nullopt : library->prepare(work);
    if (!other)
      continue;
    compared = true;
    on.compare(name, undisturbed(on, ours),
               {{other->name, undisturbed(on, timer_of(*other)), goal->second}}, [&](notes& extra) {
                 std::vector<T> theirs(work.result_bytes() / sizeof(T));
                 other->read(theirs.data());
                 extra = figures;
                 extra["error"] = error_of(our_result());
                 extra["baseline_error"] = error_of(theirs);
                 require(extra["error"] <= allowed, fmt::format("our error is {}", extra["error"]));
                 require(extra["baseline_error"] <= 1e-2, other->name + "'s result is wrong");
               });
  }
  if (!compared)
    fmt::print(stderr, "{}: no library to compare with is installed\n", name);
}

/// Returns 16-bit floats as floats, and others as they are.
template <class T>
decltype(auto) widened(const std::vector<T>& values) {
  if constexpr (sizeof(T) == 2) {
    std::vector<float> result(values.size());
    std::ranges::transform(values, result.begin(), [](T x) { return static_cast<float>(x); });
    return result;
  } else {
    return values;
  }
}

template <class T>
void product_row(run& on, const std::string& label, const check::product_shape& size,
                 const goals& wanted, matmul_precision precision = matmul_precision::full) {
  using resident = matrix<buffer<T>>;
  const auto name = "matmul " + label;
  if (!on.wants(name) || (sizeof(T) == 8 && !on.info.fp64))
    return;
  const auto a = check::seeded_values<T>(size.batch * size.m * size.k, 1);
  const auto b = check::seeded_values<T>(size.batch * size.k * size.n, 2);
  const resident left{value_of(on.mgr.make_buffer(a)), size.m, size.k, 0, size.batch};
  const resident right{value_of(on.mgr.make_buffer(b)), size.k, size.n, 0, size.batch};
  buffer<T> last;
  const auto ours = requests<resident>(
      on.system, value_of(on.mgr.spawn_matmul<buffer<T>>(matmul_options{.precision = precision})),
      [&](std::size_t) {
        last = {};
        return std::tuple{left, right};
      },
      [&](std::size_t, resident c) {
        // A failure shows again when the result is read.
        last = std::move(c.data);
        static_cast<void>(last.ready().get());
      });
  using enum problem::kind;
  using wide = std::conditional_t<sizeof(T) == 2, float, T>;
  const auto kind = sizeof(T) == 8                        ? dgemm
                    : std::is_same_v<T, half>             ? hgemm
                    : std::is_same_v<T, bfloat16>         ? bgemm
                    : precision == matmul_precision::tf32 ? sgemm_tf32
                                                          : sgemm;
  const auto& wide_a = widened(a);
  const auto& wide_b = widened(b);
  contest<T>(
      on, name, {kind, a.data(), b.data(), size.m, size.n, size.k, size.batch}, wanted, ours,
      [&] { return value_of(last.read()); },
      [&](const std::vector<T>& c) {
        return check::product_error<wide>(size, wide_a, wide_b, widened(c));
      },
      check::allowed_error<wide>(size, precision),
      {{"flops", size.flops()}, {"size", static_cast<double>(size.m)}});
}

/// Adds a row for each precision but fp32. The targets are for fp64 and tf32, tf32x3, and 16 bits.
void precision_rows(run& on, std::size_t n, const std::array<double, 3>& targets) {
  using enum matmul_precision;
  const check::product_shape size{n, n, n};
  const auto side = std::to_string(n);
  product_row<double>(on, side + " fp64", size, {{"cuBLAS", targets[0]}});
  product_row<float>(on, side + " tf32", size, {{"cuBLAS", targets[0]}}, tf32);
  product_row<float>(on, side + " tf32x3", size, {{"cuBLAS", targets[1]}}, tf32x3);
  product_row<half>(on, side + " fp16", size, {{"cuBLAS", targets[2]}}, fp16);
  product_row<bfloat16>(on, side + " bf16", size, {{"cuBLAS", targets[2]}}, bf16);
}

void measure_products(run& on) {
  const std::size_t n = on.on_gpu() ? 4096 : 1024;
  const auto against = [](double cublas) {
    return goals{{"cuBLAS", cublas}, {"OpenBLAS", 0}, {"CLBlast", 1}};
  };
  product_row<float>(on, std::to_string(n), {n, n, n},
                     {{"cuBLAS", 1.05}, {"OpenBLAS", 1}, {"CLBlast", 1}});
  product_row<float>(on, "1000", {1000, 1000, 1000}, against(1.3));
  product_row<float>(on, "4097", {4097, 4097, 4097}, against(1.3));
  if (on.on_gpu()) {
    precision_rows(on, n, {1.18, 0.53, 1.1});
    constexpr check::product_shape large{8192, 8192, 8192};
    product_row<half>(on, "8192 fp16", large, {{"cuBLAS", 1.1}}, matmul_precision::fp16);
    product_row<bfloat16>(on, "8192 bf16", large, {{"cuBLAS", 1.1}}, matmul_precision::bf16);
    precision_rows(on, 1000, {1.3, 1.3, 1.3});
    precision_rows(on, 4097, {1.3, 1.3, 1.3});
  } else {
    product_row<double>(on, "1024 fp64", {n, n, n}, against(0));
  }
  product_row<float>(on, "64x64, k 65536", {64, 64, 65536}, against(1.4));
  product_row<float>(on, "64x65536, k 64", {64, 65536, 64}, against(1.4));
  product_row<float>(on, "10000 of 16x16", {16, 16, 16, 10'000}, against(1.4));
  product_row<float>(on, "vector " + std::to_string(4 * n), {4 * n, 1, 4 * n}, against(0));
  if (!on.sweep)
    return;
  // The last has ten times the work of the headline.
  for (const auto size : {n / 16, n / 8, n / 4, n / 2, n, n * 2155 / 1000})
    product_row<float>(on, fmt::format("sweep {}", size), {size, size, size},
                       {{"cuBLAS", 0}, {"OpenBLAS", 0}, {"CLBlast", 0}});
}

/// Returns the largest error of running sums, relative to the largest of them.
double scan_error(const std::vector<float>& values, const std::vector<float>& sums) {
  double exact = 0;
  double largest = 0;
  double error = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    exact += values[i];
    largest = std::max(largest, std::abs(exact));
    error = std::isnan(sums.at(i)) ? INFINITY : std::max(error, std::abs(sums[i] - exact));
  }
  return error / largest;
}

/// Returns 0 if `sorted` is in order and has the same values, and else 1.
double sort_error(const std::vector<float>& values, const std::vector<float>& sorted) {
  const auto fingerprint = [](const std::vector<float>& all) {
    return std::accumulate(all.begin(), all.end(), std::uint64_t{0},
                           [](std::uint64_t sum, float x) {
                             return sum + check::scramble(std::bit_cast<std::uint32_t>(x));
                           });
  };
  return std::is_sorted(sorted.begin(), sorted.end()) && fingerprint(values) == fingerprint(sorted)
             ? 0
             : 1;
}

/// The goals for sum, scan and sort.
using array_goals = std::array<goals, 3>;

void array_rows(run& on, const std::string& label, std::size_t length, const array_goals& wanted) {
  using floats = buffer<float>;
  const std::array names{"reduce " + label, "scan " + label, "sort " + label};
  if (std::none_of(names.begin(), names.end(), [&](const auto& name) { return on.wants(name); }) ||
      length * sizeof(float) > std::min(on.info.max_allocation, on.info.global_memory / 6))
    return;
  const auto values = check::seeded_values<float>(length, 3);
  const auto input = value_of(on.mgr.make_buffer(values));
  floats last;
  const auto make = [&](std::size_t) {
    last = {};
    return std::tuple{input};
  };
  const auto await = [&](std::size_t, floats result) {
    last = std::move(result);
    static_cast<void>(last.ready().get());
  };
  const auto read = [&] { return value_of(last.read()); };
  const notes figures{{"size", static_cast<double>(length)}};
  if (on.wants(names[0])) {
    float sum = 0;
    const auto exact = std::accumulate(values.begin(), values.end(), 0.0);
    contest<float>(
        on, names[0], {problem::kind::sum, values.data(), nullptr, length}, wanted[0],
        requests<float>(on.system, value_of(on.mgr.spawn_reduce<floats>(reduce_op::sum)), make,
                        [&](std::size_t, float result) { sum = result; }),
        [&] { return std::vector{sum}; },
        [&](const std::vector<float>& result) {
          return std::abs(result[0] - exact) / std::sqrt(static_cast<double>(length));
        },
        1e-6, figures);
  }
  if (on.wants(names[1]))
    contest<float>(
        on, names[1], {problem::kind::scan, values.data(), nullptr, length}, wanted[1],
        requests<floats>(on.system, value_of(on.mgr.spawn_scan<floats>(reduce_op::sum)), make,
                         await),
        read, [&](const std::vector<float>& sums) { return scan_error(values, sums); }, 1e-5,
        figures);
  if (on.wants(names[2]))
    contest<float>(
        on, names[2], {problem::kind::sort, values.data(), nullptr, length}, wanted[2],
        requests<floats>(on.system, value_of(on.mgr.spawn_sort<floats>()), make, await), read,
        [&](const std::vector<float>& sorted) { return sort_error(values, sorted); }, 0, figures);
}

void measure_arrays(run& on) {
  const int power = on.on_gpu() ? 26 : 24;
  const auto length = std::size_t{1} << power;
  const auto against = [&](double cub, double boost) {
    return goals{{"CUB", cub}, {"Boost.Compute", on.on_gpu() ? 0 : boost}};
  };
  array_rows(on, fmt::format("2^{}", power), length,
             {against(1.1, 1 / 4.0), against(1.05, 1 / 2.0), against(1.2, 1 / 5.0)});
  if (!on.sweep)
    return;
  const goals best{{on.on_gpu() ? "CUB" : "Boost.Compute", 0}};
  for (const auto size : {length >> 12, length >> 9, length >> 6, length >> 3, length, 10 * length})
    array_rows(on, fmt::format("sweep {}", size), size, {best, best, best});
}

const suite product_suite{60, measure_products};
const suite array_suite{61, measure_arrays};

} // namespace

} // namespace compute::bench
