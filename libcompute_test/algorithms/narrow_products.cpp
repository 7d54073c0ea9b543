// Products of 16-bit floats, and of floats that are rounded to them.

#include "algorithms/products.hpp"

#include "compute/float16.hpp"

namespace test {

namespace {

/// Each sum is exact as a float, so a 16-bit result is rounded once.
template <class Factor, class Result>
void check_narrow_gemm(test_system& on, const matmul_options& options, std::size_t stride) {
  const auto gemm = must(on.mgr.spawn_gemm<Factor, Result>(options));
  const auto shapes = awkward_shapes();
  for (std::size_t i = 0; i < shapes.size(); i += stride) {
    const auto [m, n, k, batch] = shapes[i];
    INFO(shapes[i].m, "x", shapes[i].n, "x", shapes[i].k);
    const auto a = options.transpose_a ? any_matrix<float>(k, m, batch, i % 3, 1)
                                       : any_matrix<float>(m, k, batch, i % 3, 1);
    const auto b = options.transpose_b ? any_matrix<float>(n, k, batch, i % 2, 2)
                                       : any_matrix<float>(k, n, batch, i % 2, 2);
    const auto c = any_matrix<float>(m, n, batch, 2, 3);
    const auto sums = exact_product(a, b, shapes[i], options);
    const float beta = i % 4 == 0 ? 0 : -3;
    auto wanted = c;
    for (std::size_t j = 0; j < sums.size(); ++j) {
      auto& own = wanted.data[j / n * c.leading_dimension + j % n];
      own = static_cast<float>(sums[j]) / 2 + beta * own;
    }
    const auto found = must(ask_on<matrix<Result>>(
        on, gemm, 0.5F, converted<Factor>(a), converted<Factor>(b), beta, converted<Result>(c)));
    // As floats, both zeros are equal.
    CHECK((converted<float>(found) == converted<float>(converted<Result>(wanted))));
  }
}

/// Returns each finite value of a type from 2^-14 to 2^15, and the floats around each tie.
template <class Narrow>
std::vector<float> values_around_ties() {
  std::vector<float> values;
  for (auto bits = Narrow{0x1p-14}.bits; bits < Narrow{0x1p15}.bits; bits += 7) {
    const auto low = static_cast<float>(std::bit_cast<Narrow>(bits));
    const auto high =
        static_cast<float>(std::bit_cast<Narrow>(static_cast<std::uint16_t>(bits + 1)));
    const auto tie = (low + high) / 2;
    values.insert(values.end(), {low, -tie, std::nextafter(tie, 0.0F), std::nextafter(tie, high)});
  }
  return values;
}

template <class Narrow>
void check_rounding(test_system& on, matmul_precision precision) {
  const auto multiply = must(on.mgr.spawn_matmul<float>(matmul_options{.precision = precision}));
  const auto values = values_around_ties<Narrow>();
  // A product with the identity shows each factor as it was read, by the kernels for each size.
  for (const std::size_t n : {1U, 20U, current_device().type == device_type::gpu ? 1024U : 130U}) {
    matrix<float> one{std::vector<float>(n * n), n, n};
    for (std::size_t i = 0; i < n; ++i)
      one.data[i * n + i] = 1;
    const auto lines = std::max(n, values.size() / n);
    matrix<float> tall{std::vector<float>(lines * n), lines, n};
    for (std::size_t i = 0; i < tall.data.size(); ++i)
      tall.data[i] = values[i % values.size()];
    const matrix<float> wide{tall.data, n, lines};
    const auto wanted = converted<float>(converted<Narrow>(tall)).data;
    check_same(must(ask_on<matrix<float>>(on, multiply, tall, one)).data, wanted);
    check_same(must(ask_on<matrix<float>>(on, multiply, one, wide)).data, wanted);
  }
}

} // namespace

TEST_CASE("bfloat16 rounds to nearest even in any precision, and converts back exactly") {
  for (std::uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    const auto exact = std::bit_cast<float>(bits << 16U);
    if (std::isnan(exact))
      continue;
    const auto tie = static_cast<double>(std::bit_cast<float>(bits << 16U | 0x8000U));
    const bool is_right = bfloat16{exact}.bits == bits &&
                          static_cast<float>(bfloat16{exact}) == exact &&
                          (std::isinf(exact) || (bfloat16{tie}.bits == bits + bits % 2 &&
                                                 bfloat16{tie * (1 + 0x1p-40)}.bits == bits + 1 &&
                                                 bfloat16{tie * (1 - 0x1p-40)}.bits == bits));
    REQUIRE_MESSAGE(is_right, bits);
  }
  CHECK(std::isnan(static_cast<float>(bfloat16{NAN})));
  CHECK(static_cast<float>(bfloat16{-1e300}) == -INFINITY);
}

TEST_CASE("16-bit factors are summed in float, and give either type") {
  for_each_strategy([](test_system& on) { check_narrow_gemm<half, half>(on, {}, 1); });
  if (simulated())
    return;
  uncached_system own;
  check_narrow_gemm<half, float>(own, {.transpose_a = true, .transpose_b = true}, 2);
  check_narrow_gemm<bfloat16, bfloat16>(own, {.transpose_b = true}, 2);
}

TEST_CASE("the precisions fp16 and bf16 round each factor to nearest even, on every device") {
  for_each_strategy([](test_system& on) { check_rounding<half>(on, matmul_precision::fp16); });
  uncached_system own;
  check_rounding<bfloat16>(own, matmul_precision::bf16);
  fails(own.mgr.spawn_matmul<half>(matmul_options{.precision = matmul_precision::bf16}),
        errc::invalid_argument, {"bf16", "half"});
  fails(own.mgr.spawn_matmul<int>(matmul_options{.precision = matmul_precision::fp16}),
        errc::invalid_argument, {"fp16", "int"});
}

TEST_CASE("matvec, matmul and transpose keep 16-bit floats narrow on the device") {
  const auto a = any_matrix<float>(131, 1031, 1, 1, 1);
  const auto x = any_matrix<float>(1031, 1, 1, 0, 2);
  const auto wanted = narrowed<float>(exact_product(a, x, {131, 1, 1031}));
  using weights = buffer<bfloat16>;
  const matrix<weights> held{must(mgr().make_buffer(converted<bfloat16>(a).data)), 131, 1031, 1032};
  const auto matvec = must(mgr().spawn_matvec<weights, float, bfloat16>());
  CHECK(must(ask<std::vector<float>>(matvec, held, converted<bfloat16>(x).data)) == wanted);
  const auto turned = must(ask<matrix<weights>>(must(mgr().spawn_transpose<weights>()), held));
  const matrix<weights> row{must(mgr().make_buffer(converted<bfloat16>(x).data)), 1, 1031};
  const auto matmul = must(mgr().spawn_matmul<weights, float>());
  CHECK(must(ask<matrix<float>>(matmul, row, turned)).data == wanted);
}

} // namespace test
