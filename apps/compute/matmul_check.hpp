#pragma once

#include "compute/values/precision.hpp"

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

/// Makes and checks large products in little time, for the program and the benchmark.
namespace compute::check {

/// Returns the same well-mixed bits for the same number, on every machine.
constexpr std::uint64_t scramble(std::uint64_t x) noexcept {
  x = (x + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

/// Returns numbers between -1 and 1.
template <class T>
std::vector<T> seeded_values(std::size_t count, std::uint64_t seed) {
  std::vector<T> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = static_cast<T>(static_cast<double>(scramble((seed << 40) + i) >> 11) * 0x1p-52 - 1);
  return values;
}

/// A batch of m x k by k x n products, without gaps.
struct product_shape {
  std::size_t m;
  std::size_t n;
  std::size_t k;
  std::size_t batch = 1;

  double flops() const { return 2 * static_cast<double>(batch * m * n) * static_cast<double>(k); }
};

/// Returns the relative error of C, in the Frobenius norm. It compares C X with A (B X) for a few
/// vectors of random signs, in higher precision. So it sees every element, and takes quadratic
/// time.
template <class T>
double product_error(const product_shape& size, std::span<const T> a, std::span<const T> b,
                     std::span<const T> c) {
  using wide = std::conditional_t<sizeof(T) == 4, double, long double>;
  const auto times = [](const T* matrix, std::size_t rows, const std::vector<wide>& x) {
    std::vector<wide> result(rows);
    for (std::size_t i = 0; i < rows; ++i) {
      wide sum = 0;
      for (std::size_t j = 0; j < x.size(); ++j)
        sum += matrix[i * x.size() + j] * x[j];
      result[i] = sum;
    }
    return result;
  };
  const auto [m, n, k, batch] = size;
  wide error = 0;
  wide norm = 0;
  std::vector<wide> signs(n);
  for (std::size_t round = 0; round < 2 * batch; ++round) {
    for (std::size_t j = 0; j < n; ++j)
      signs[j] = scramble(round * n + j) % 2 == 0 ? 1 : -1;
    const auto index = round / 2;
    const auto wanted =
        times(a.data() + index * m * k, m, times(b.data() + index * k * n, k, signs));
    const auto got = times(c.data() + index * m * n, m, signs);
    for (std::size_t i = 0; i < m; ++i) {
      error += (got[i] - wanted[i]) * (got[i] - wanted[i]);
      norm += wanted[i] * wanted[i];
    }
  }
  return error == 0 ? 0 : static_cast<double>(std::sqrt(error / norm));
}

/// Returns the most that `product_error` gives for a right product of `seeded_values`.
template <class T>
double allowed_error(const product_shape& size,
                     matmul_precision precision = matmul_precision::full) {
  constexpr std::array rounding{0.0, 2e-3, 0.0, 2e-3, 8e-3};
  const double unit = sizeof(T) == 4 ? 0x1p-24 : 0x1p-53;
  return rounding.at(static_cast<std::size_t>(precision)) +
         unit * (16 + 2 * std::sqrt(static_cast<double>(size.k)));
}

} // namespace compute::check
