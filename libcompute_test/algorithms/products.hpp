#pragma once

#include "algorithms/support.hpp"

/// Matrices and their exact products.
namespace test {

struct shape {
  std::size_t m, n, k;
  std::size_t batch = 1;
};

/// Returns shapes that reach each kernel and each edge, with and without a split depth.
inline std::vector<shape> awkward_shapes() {
  if (simulated())
    return {{1, 1, 1},    {3, 2, 0},       {1, 37, 70},  {35, 1, 300},
            {2, 3, 5, 7}, {17, 15, 18, 2}, {16, 9, 300}, {63, 65, 17}};
  // A GPU packs its factors only for a product that fills it.
  const auto filling =
      current_device().type == device_type::gpu ? shape{521, 523, 541} : shape{131, 521, 290};
  return {{0, 0, 0},       {0, 5, 3},         {5, 0, 3},       {4, 5, 0},      {3, 3, 3, 0},
          {1, 1, 1},       {1, 1, 70'001},    {1, 301, 257},   {301, 1, 257},  {2051, 1, 9},
          {1, 40, 9001},   {40, 1, 4100},     {3, 1, 64},      {7, 1, 20'011}, {2, 3, 5, 101},
          {1, 5, 4, 9},    {16, 16, 16, 33},  {17, 15, 18, 3}, {5, 401, 67},   {401, 5, 67},
          {13, 11, 9001},  {63, 65, 17},      {64, 64, 3001},  {97, 101, 1},   {128, 128, 256},
          {129, 131, 521}, {257, 283, 67, 2}, filling};
}

/// Returns random matrices whose rows are `gap` elements apart.
template <class T>
matrix<T> any_matrix(std::size_t rows, std::size_t columns, std::size_t batch, std::size_t gap,
                     std::uint64_t seed) {
  const auto lines = rows * batch;
  const auto count = lines == 0 ? 0 : lines * (columns + gap) - gap;
  return {std::is_integral_v<T> ? any_numbers<T>(count, seed) : small_numbers<T>(count, seed), rows,
          columns, columns + gap, batch};
}

/// What the reference computes in: integers wrap.
template <class T>
using exact = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;

/// Returns the factor's matrix `index` without gaps, after its transposition.
template <class T>
std::vector<exact<T>> dense(const matrix<T>& x, std::size_t index, bool transposed) {
  std::vector<exact<T>> result(x.rows * x.columns);
  const auto first = x.batch == 1 ? 0 : index * x.rows;
  for (std::size_t i = 0; i < x.rows; ++i)
    for (std::size_t j = 0; j < x.columns; ++j)
      result[transposed ? j * x.rows + i : i * x.columns + j] =
          static_cast<exact<T>>(x.data[(first + i) * std::max(x.leading_dimension, x.columns) + j]);
  return result;
}

template <class T>
std::vector<exact<T>> exact_product(const matrix<T>& a, const matrix<T>& b, const shape& size,
                                    const matmul_options& options = {}) {
  std::vector<exact<T>> sums(size.batch * size.m * size.n);
  for (std::size_t index = 0; index < size.batch; ++index) {
    const auto left = dense(a, index, options.transpose_a);
    const auto right = dense(b, index, options.transpose_b);
    for (std::size_t i = 0; i < size.m; ++i) {
      auto* const to = sums.data() + (index * size.m + i) * size.n;
      for (std::size_t k = 0; k < size.k; ++k) {
        const auto factor = left[i * size.k + k];
        const auto* const from = right.data() + k * size.n;
        for (std::size_t j = 0; j < size.n; ++j)
          to[j] += factor * from[j];
      }
    }
  }
  return sums;
}

template <class T>
std::vector<T> narrowed(const std::vector<exact<T>>& values) {
  std::vector<T> result(values.size());
  std::transform(values.begin(), values.end(), result.begin(),
                 [](auto value) { return static_cast<T>(value); });
  return result;
}

/// Returns the nearest values of `To`.
template <class To, class From>
matrix<To> converted(const matrix<From>& x) {
  matrix<To> result{std::vector<To>(x.data.size()), x.rows, x.columns, x.leading_dimension,
                    x.batch};
  std::ranges::transform(x.data, result.data.begin(),
                         [](From value) { return To(static_cast<float>(value)); });
  return result;
}

} // namespace test
