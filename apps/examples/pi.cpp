// Estimates pi from the share of random points that fall into a quarter circle. The points are
// never stored, so their number is only a matter of time.

#include "example.hpp"

#include <compute/arrays.hpp>

#include <cmath>
#include <iostream>
#include <numbers>

using namespace compute;
using example::checked;

constexpr auto monte_carlo = R"(
  x = uniform((n,), 2 * seed); y = uniform((n,), 2 * seed + 1);
  4 * mean(x * x + y * y < 1)
)";

int main() try {
  constexpr std::int64_t count = 100'000'000;
  example::environment on;
  const auto actor = checked(on.manager.spawn(
      array_script{monte_carlo, parameter<std::int64_t>{"n"}, parameter<std::int64_t>{"seed"},
                   scalar_output<float>{}, expr::options{.real = expr::type::float32}}));
  const auto estimate = checked(ask(actor, count, 1));
  constexpr auto pi = std::numbers::pi;
  const auto deviations = std::abs(estimate - pi) / std::sqrt(pi * (4 - pi) / count);
  std::cout << "estimate " << estimate << "\ndeviations " << deviations << '\n';
  return deviations < 4 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
