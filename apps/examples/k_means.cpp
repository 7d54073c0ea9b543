// Clusters points with k-means until none moves, in one request. Plain C++ then checks that each
// point is with its nearest centre, and that each centre is the mean of its points.

#include "example.hpp"

#include <compute/arrays.hpp>

#include <iostream>
#include <random>

using namespace compute;
using example::checked;

using points = tensor<float>;

constexpr auto k_means = R"(
  k = size(c, 0); keys = -1; moved = 1; long turns = 0;
  while (moved > 0) {
    nearest = argmin(sum(c * c, axis=1) - 2 * (x @ transpose(c)), axis=1);
    moved = sum(nearest != keys); keys = nearest; ++turns;
    c = segment_sum(x, keys, k) / max(bincount(keys, k), 1)[:, None];
  }
)";

constexpr std::size_t count = 20'000;
constexpr std::size_t length = 8;
constexpr std::size_t clusters = 6;

/// Returns points in clouds that overlap.
points clouds() {
  std::mt19937_64 random{count};
  std::normal_distribution<float> noise;
  points x{std::vector<float>(count * length), {count, length}};
  for (std::size_t i = 0; i < x.data.size(); ++i)
    x.data[i] = noise(random) + (i / length % clusters == i % length ? 3.0F : 0.0F);
  return x;
}

bool is_settled(const points& x, const points& c, const std::vector<std::int64_t>& keys) {
  std::vector<double> pull(c.data.size());
  for (std::size_t i = 0; i < count; ++i) {
    const auto own = static_cast<std::size_t>(keys[i]);
    std::array<double, clusters> distances{};
    for (std::size_t j = 0; j < c.data.size(); ++j) {
      const double step = x.data[i * length + j % length] - c.data[j];
      distances.at(j / length) += step * step;
      pull[j] += j / length == own ? step / count : 0;
    }
    if (distances.at(own) > std::ranges::min(distances) + 1e-4)
      return false;
  }
  return std::ranges::all_of(pull, [](double step) { return std::abs(step) < 1e-6; });
}

int main() try {
  example::environment on;
  const auto actor = checked(on.manager.spawn(
      array_script{k_means, input<points>{"x"}, input<points>{"c"}, output<points>{"c"},
                   output<std::int64_t>{"keys"}, scalar_output<std::int64_t>{"turns"}}));
  const auto x = clouds();
  const points start{{x.data.begin(), x.data.begin() + clusters * length}, {clusters, length}};
  const auto [c, keys, turns] = checked(ask(actor, x, start));
  const bool is_right = is_settled(x, c, keys);
  std::cout << (is_right ? "settled" : "wrong") << " after " << turns << " turns\n";
  return is_right ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
