// Solves a Poisson equation on a square grid by conjugate gradients. One round is recorded, and
// replayed until the device finds the residual small enough. No array leaves it in between.

#include "example.hpp"

#include <fmt/core.h>

#include <cmath>

namespace {

using example::checked;

constexpr auto kernels = R"(
  #define I get_global_id(0)

  kernel void laplace(global const float* p, global float* q) {
    size_t n = get_global_size(0), x = I, y = get_global_id(1), i = y * n + x;
    q[i] = 4 * p[i] - (x > 0 ? p[i - 1] : 0) - (x + 1 < n ? p[i + 1] : 0)
                    - (y > 0 ? p[i - n] : 0) - (y + 1 < n ? p[i + n] : 0);
  }

  kernel void descend(global float* x, global float* r, global const float* p,
                      global const float* q, constant float* rr, constant float* pq) {
    x[I] += *rr / *pq * p[I];
    r[I] -= *rr / *pq * q[I];
  }

  kernel void turn(global float* p, global const float* r, constant float* rr,
                   constant float* next_rr, float goal, global int* stop) {
    p[I] = r[I] + *next_rr / *rr * p[I];
    if (I == 0)
      *stop = *next_rr <= goal;
  }
)";

/// Returns the norm of 1 - Ax over that of 1.
double relative_residual(const std::vector<float>& x, std::size_t n) {
  double sum = 0;
  for (std::size_t i = 0; i < n * n; ++i) {
    const auto at = [&](bool inside, std::size_t index) { return inside ? double{x[index]} : 0; };
    sum += std::pow(1 - 4 * at(true, i) + at(i % n > 0, i - 1) + at(i % n + 1 < n, i + 1) +
                        at(i >= n, i - n) + at(i + n < n * n, i + n),
                    2);
  }
  return std::sqrt(sum) / static_cast<double>(n);
}

void solve(std::vector<std::string> words) {
  compute::terminal::arguments line{"example-conjugate_gradient", "Solves a Poisson equation.",
                                    COMPUTE_VERSION};
  std::optional<std::size_t> side;
  line.option("--size", side, "The grid's side, from 1 to 4096 (64)");
  if (!line.parse(std::move(words)))
    return;
  const auto n = side.value_or(64);
  if (n == 0 || n > 4096)
    throw compute::terminal::usage_error{"--size is from 1 to 4096"};
  const auto count = n * n;

  example::environment on;
  const auto code = checked(on.manager.build(kernels));
  const auto filled = [&](std::size_t size, float value) {
    return checked(on.manager.make_buffer(std::vector(size, value)));
  };
  const auto x = filled(count, 0);
  const auto r = filled(count, 1);
  const auto p = filled(count, 1);
  const auto q = filled(count, 0);
  const auto rr = filled(1, static_cast<float>(count));
  const auto next_rr = filled(1, 0);
  const auto pq = filled(1, 0);
  const auto stop = checked(on.manager.make_buffer<int>(1));

  const compute::nd_range cells{.global = {count}};
  using on_device = compute::buffer<float>;
  const auto dot = checked(on.manager.spawn_dot<on_device, on_device>());
  compute::recording<float> round;
  const auto [goal] = round.inputs();
  round.launch(code, "laplace", {.global = {n, n}}, p, q);
  round.call(dot, p, q, pq);
  round.launch(code, "descend", cells, x, r, p, q, rr, pq);
  round.call(dot, r, r, next_rr);
  round.launch(code, "turn", cells, p, r, rr, next_rr, goal, stop);
  round.copy(next_rr, rr);
  round.repeat_until(stop, 20 * n);
  const auto solver = checked(on.manager.spawn(round.finish(x, compute::rounds{})));

  const auto [solution, turns] = checked(compute::ask(solver, 1e-10F * static_cast<float>(count)));
  fmt::print("rounds {}\nresidual {:.3g}\ncentre {}\n", turns, relative_residual(solution, n),
             solution[n / 2 * n + n / 2]);
}

} // namespace

int main(int argc, char** argv) {
  return compute::terminal::exit_status("example-conjugate_gradient", solve, argc, argv);
}
