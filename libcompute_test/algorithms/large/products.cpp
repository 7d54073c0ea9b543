// Products that fill a GPU, which takes kernels of their own for them.

#include "algorithms/products.hpp"

#include "compute/float16.hpp"

namespace test {

namespace {

struct known_product {
  shape size;
  std::size_t batch_of_a = size.batch;
  matrix<float> a = any_matrix<float>(size.m, size.k, batch_of_a, 0, 1);
  matrix<float> b = any_matrix<float>(size.k, size.n, size.batch, 0, 2);
  std::vector<double> sums = exact_product(a, b, size);
};

/// They reach both heights of tiles, several rounds, a split depth, batches and thin factors.
const std::vector<known_product>& known_products() {
  static const std::vector<known_product> all{
      {{2040, 2056, 264}},   {{1001, 1003, 541}},      {{4100, 2200, 72}},    {{136, 264, 30'008}},
      {{264, 392, 136, 40}}, {{392, 264, 200, 23}, 1}, {{64, 40'000, 64}},    {{30'000, 72, 200}},
      {{60, 68, 20'004}},    {{900, 1000, 996}},       {{68, 124, 36, 50}, 1}};
  return all;
}

/// Returns a matrix or its transpose, with a leading dimension that is a multiple of 8 or is odd.
template <class T>
matrix<T> laid_out(const matrix<float>& x, bool transposed, bool is_aligned) {
  const auto [rows, columns] =
      transposed ? std::pair{x.columns, x.rows} : std::pair{x.rows, x.columns};
  const auto pitch = is_aligned ? columns / 8 * 8 + 8 : columns / 2 * 2 + 3;
  matrix<T> result{std::vector<T>(x.batch * rows * pitch, T(NAN)), rows, columns, pitch, x.batch};
  for (std::size_t line = 0; line < x.batch * x.rows; ++line) {
    const auto first = line / x.rows * rows * pitch + line % x.rows * (transposed ? 1 : pitch);
    for (std::size_t j = 0; j < x.columns; ++j)
      result.data[first + j * (transposed ? pitch : 1)] = T(x.data[line * x.columns + j]);
  }
  return result;
}

template <class Factor, class Result = Factor>
void check_large(test_system& on, matmul_precision precision) {
  using number = std::conditional_t<sizeof(Factor) == 8, double, float>;
  for (unsigned turns = 0; turns < 4; ++turns) {
    const matmul_options options{turns % 2 == 1, turns / 2 == 1, precision};
    const auto gemm = must([&] {
      if constexpr (sizeof(Factor) == 2)
        return on.mgr.spawn_gemm<Factor, Result>(options);
      else
        return on.mgr.spawn_gemm<Factor>(options);
    }());
    for (auto i = turns; const auto& [size, batch_of_a, a, b, sums] : known_products()) {
      const bool is_aligned = ++i % 4 != 0;
      const number beta = i % 3 == 0 ? -3 : 0;
      const shape own = size;
      INFO(own.m, "x", own.n, "x", own.k, ", turns ", turns, ", precision ", int(precision));
      auto c = any_matrix<float>(size.m, size.n, size.batch, 0, 3);
      const auto before = laid_out<Result>(c, false, is_aligned);
      for (std::size_t j = 0; j < sums.size(); ++j)
        c.data[j] = static_cast<float>(sums[j] / 2 + beta * c.data[j]);
      const auto found = must(ask_on<matrix<Result>>(
          on, gemm, number{0.5}, laid_out<Factor>(a, options.transpose_a, is_aligned),
          laid_out<Factor>(b, options.transpose_b, is_aligned), beta, before));
      check_same(found.data, laid_out<Result>(c, false, is_aligned).data);
    }
  }
}

/// Loads of C delay a kernel's loads from local memory, which must still precede the next copy
/// there.
template <class T>
void check_repeats(test_system& on, const known_product& known) {
  const auto as_is = [](const matrix<float>& x) {
    return matrix<T>{{x.data.begin(), x.data.end()}, x.rows, x.columns};
  };
  const auto a = as_is(known.a);
  const auto b = as_is(known.b);
  const auto c = any_matrix<T>(known.size.m, known.size.n, 1, 0, 3);
  auto wanted = c.data;
  for (std::size_t i = 0; i < wanted.size(); ++i)
    wanted[i] += static_cast<T>(known.sums[i]);
  const auto gemm = must(on.mgr.spawn_gemm<T>());
  for (int turn = 0; turn < 200; ++turn)
    check_same(must(ask_on<matrix<T>>(on, gemm, T{1}, a, b, T{1}, c)).data, wanted);
}

bool has_large_kernels() {
  if (current_device().type != device_type::gpu)
    skip("products that fill a GPU", "the device is no GPU");
  return current_device().type == device_type::gpu;
}

} // namespace

TEST_CASE("large products of floats are exact in each layout and precision") {
  using enum matmul_precision;
  if (has_large_kernels())
    for (const auto precision : {full, tf32, tf32x3, bf16})
      check_large<float>(shared(), precision);
}

TEST_CASE("large products of doubles are exact in each layout") {
  if (has_large_kernels() && current_device().fp64)
    check_large<double>(shared(), matmul_precision::full);
}

TEST_CASE("a large product that adds to its result is exact every time") {
  if (!has_large_kernels())
    return;
  const known_product known{{2040, 2056, 264}};
  if (current_device().fp64)
    check_repeats<double>(shared(), known);
  check_repeats<float>(shared(), known);
}

TEST_CASE("large products of 16-bit floats are exact in each layout") {
  if (!has_large_kernels())
    return;
  check_large<half>(shared(), matmul_precision::full);
  check_large<half, float>(shared(), matmul_precision::fp16);
  check_large<bfloat16>(shared(), matmul_precision::full);
}

} // namespace test
