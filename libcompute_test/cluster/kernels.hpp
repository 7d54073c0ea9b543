#pragma once

#include "support/fixture.hpp"

/// What the tests of groups and of nodes share.
namespace test {

using ints = std::vector<std::int32_t>;
using floats = std::vector<float>;
using int_buffer = buffer<std::int32_t>;

inline const char* const cluster_kernels = R"(
kernel void twice(global const int* x, global int* y) { y[get_global_id(0)] = 2 * x[get_global_id(0)]; }

kernel void add(global int* x, int amount) { x[get_global_id(0)] += amount; }

kernel void sum(global const int* x, global const int* y, global int* z) {
  const size_t i = get_global_id(0);
  z[i] = x[i] + y[i];
}

kernel void churn(global const int* x, global int* y, int rounds) {
  uint value = x[get_global_id(0)];
  for (int i = 0; i < rounds; ++i)
    value = (value ^ (value >> 7)) * 1664525u + 1013904223u;
  y[get_global_id(0)] = value;
}

kernel void keep_bits(global const float* x, float one, global float* y) {
  const size_t i = get_global_id(0);
  y[i] = i == 0 ? one : x[i];
}

kernel void keep_even(global const int* x, int n, global int* y, global int* count) {
  for (int i = 0; i < n; ++i)
    if (x[i] % 2 == 0)
      y[(*count)++] = x[i];
}

kernel void mirror(read_only image2d_t from, sampler_t how, write_only image2d_t to) {
  const int2 at = (int2)(get_global_id(0), get_global_id(1));
  write_imageui(to, at, read_imageui(from, how, (int2)(get_global_size(0) - 1 - at.x, at.y)));
}
)";

/// Returns `factor` * x + `amount` for each x.
inline ints affine(ints values, std::int32_t factor, std::int32_t amount = 0) {
  for (auto& value : values)
    value = factor * value + amount;
  return values;
}

/// Does what the kernel `churn` does.
inline ints churned(ints values, std::int32_t rounds) {
  for (auto& next : values) {
    auto value = static_cast<std::uint32_t>(next);
    for (std::int32_t i = 0; i < rounds; ++i)
      value = (value ^ (value >> 7)) * 1664525U + 1013904223U;
    next = static_cast<std::int32_t>(value);
  }
  return values;
}

/// Returns small whole numbers, with gaps of `extra` between the rows.
inline matrix<float> whole_matrix(std::size_t rows, std::size_t columns, std::size_t extra = 0) {
  floats values(rows * (columns + extra));
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<float>(i * i % 11) - 5;
  return {values, rows, columns, columns + extra};
}

inline floats plain_product(const matrix<float>& a, const matrix<float>& b) {
  floats c(a.rows * b.columns);
  float* to = c.data();
  for (std::size_t i = 0; i < a.rows; ++i, to += b.columns) {
    for (std::size_t k = 0; k < a.columns; ++k) {
      const auto factor = a.data[i * a.leading_dimension + k];
      const auto* const from = &b.data[k * b.leading_dimension];
      for (std::size_t j = 0, end = b.columns; j < end; ++j)
        to[j] += factor * from[j];
    }
  }
  return c;
}

/// Two factors whose product is large enough to be split, and that product.
struct large_product {
  matrix<float> a = whole_matrix(431, 401, 3);
  matrix<float> b = whole_matrix(401, 397);
  floats c = plain_product(a, b);

  static const large_product& get() {
    static const large_product instance;
    return instance;
  }
};

/// Returns the device under test and another one.
inline std::pair<device, device> two_devices(const manager& owner = mgr()) {
  const auto all = owner.devices();
  if (all.size() < 2)
    throw std::runtime_error{"these tests need two devices: set POCL_DEVICES='pthread pthread'"};
  return {all[current_device().index], all[(current_device().index + 1) % all.size()]};
}

/// Checks that a request had several parts. A far slower member of a group would get none.
inline void check_is_split(std::size_t parts, const device& first, const device& second) {
  if (first.type == second.type)
    CHECK(parts >= 2);
  else
    skip("the parts of a split request", "the other device is of another type");
}

} // namespace test
