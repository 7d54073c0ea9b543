#include "algorithms/products.hpp"

namespace test {

namespace {

template <class T>
void check_products(test_system& on, const matmul_options& options, std::size_t stride = 1) {
  const auto multiply = must(on.mgr.spawn_matmul<T>(options));
  const auto shapes = awkward_shapes();
  for (std::size_t i = 0; i < shapes.size(); i += stride) {
    const auto [m, n, k, batch] = shapes[i];
    INFO(shapes[i].m, "x", shapes[i].n, "x", shapes[i].k);
    const auto gap = i % 2 * 3;
    const auto a = options.transpose_a ? any_matrix<T>(k, m, batch, gap, 1)
                                       : any_matrix<T>(m, k, batch, gap, 1);
    const auto b = options.transpose_b ? any_matrix<T>(n, k, batch, gap, 2)
                                       : any_matrix<T>(k, n, batch, gap, 2);
    const auto c = must(ask_on<matrix<T>>(on, multiply, a, b));
    CHECK((c.rows == m && c.columns == n && c.leading_dimension == n && c.batch == batch));
    CHECK((c.data == narrowed<T>(exact_product(a, b, shapes[i], options))));
  }
}

template <class T>
matrix<buffer<T>> on_device(test_system& on, const matrix<T>& x) {
  return {must(on.mgr.make_buffer(x.data)), x.rows, x.columns, x.leading_dimension, x.batch};
}

} // namespace

TEST_CASE("matmul is exact on awkward shapes, with any transposition") {
  for_each_strategy([](test_system& on) {
    check_products<float>(on, {});
    check_products<float>(on, {.transpose_a = true, .transpose_b = true});
    check_products<float>(on, {.transpose_a = true}, 3);
    check_products<float>(on, {.transpose_b = true}, 3);
  });
}

TEST_CASE("matmul takes doubles, and integers that wrap") {
  uncached_system own;
  for_each_strategy([](test_system& on) { check_products<double>(on, {}); });
  check_products<std::int32_t>(own, {}, 2);
  check_products<std::int64_t>(own, {}, 2);
}

TEST_CASE("gemm scales, adds, and leaves the gaps in C alone") {
  for_each_strategy([](test_system& on) {
    const auto gemm = must(on.mgr.spawn_gemm<float>());
    for (const auto& size : awkward_shapes()) {
      const auto a = any_matrix<float>(size.m, size.k, size.batch, 0, 1);
      const auto b = any_matrix<float>(size.k, size.n, size.batch, 0, 2);
      const auto sums = exact_product(a, b, size);
      for (const float beta : {-3.0F, 0.0F}) {
        auto c = any_matrix<float>(size.m, size.n, size.batch, 2, 3);
        auto wanted = c;
        for (std::size_t i = 0; i < sums.size(); ++i) {
          const auto place = i / size.n * c.leading_dimension + i % size.n;
          wanted.data[place] = 2 * static_cast<float>(sums[i]) + beta * c.data[place];
          if (beta == 0)
            c.data[place] = NAN;
        }
        INFO(size.m, "x", size.n, "x", size.k, ", beta ", beta);
        CHECK((must(ask_on<matrix<float>>(on, gemm, 2.0F, a, b, beta, c)) == wanted));
      }
    }
  });
}

TEST_CASE("gemm updates a resident C in place, even if it is a factor") {
  uncached_system own;
  using resident = matrix<buffer<float>>;
  const auto gemm = must(own.mgr.spawn_gemm<buffer<float>>());
  const auto values = any_matrix<float>(37, 37, 1, 0, 1);
  const auto x = on_device(own, values);
  CHECK((must(ask_on<resident>(own, gemm, 1.0F, x, x, 0.0F, x)) == x));
  auto wanted = narrowed<float>(exact_product(values, values, {37, 37, 37}));
  CHECK((must(x.data.read()) == wanted));
  // With alpha = 0, the factors are not read.
  const auto junk = on_device<float>(own, {std::vector(wanted.size(), NAN), 37, 37});
  must(ask_on<resident>(own, gemm, 0.0F, junk, junk, 2.0F, x));
  for (auto& value : wanted)
    value *= 2;
  CHECK((must(x.data.read()) == wanted));
}

TEST_CASE("one matrix multiplies a whole batch") {
  for_each_strategy([](test_system& on) {
    const auto multiply = must(on.mgr.spawn_matmul<float>());
    for (const auto& size :
         {shape{5, 7, 3, 11}, shape{1, 7, 3, 4}, shape{130, 129, simulated() ? 33U : 70U, 2}}) {
      for (const bool left : {true, false}) {
        if (simulated() && size.m > 100 && !left) {
          skip("a large batch with a shared right factor", "the simulation is too slow");
          continue;
        }
        const auto a = any_matrix<float>(size.m, size.k, left ? 1 : size.batch, 1, 1);
        const auto b = any_matrix<float>(size.k, size.n, left ? size.batch : 1, 1, 2);
        const auto c = must(ask_on<matrix<float>>(on, multiply, a, b));
        CHECK((c.batch == size.batch && c.data == narrowed<float>(exact_product(a, b, size))));
      }
    }
  });
}

TEST_CASE("matvec multiplies a matrix or its transpose by a vector") {
  uncached_system own;
  const auto a = any_matrix<float>(131, 67, 1, 5, 1);
  for (const bool transposed : {false, true}) {
    const matmul_options options{.transpose_a = transposed};
    const auto size = transposed ? shape{67, 1, 131} : shape{131, 1, 67};
    const auto x = any_matrix<float>(size.k, 1, 1, 0, 2);
    const auto matvec = must(own.mgr.spawn_matvec<float, buffer<float>>(options));
    CHECK((must(must(ask_on<buffer<float>>(own, matvec, a, x.data)).read()) ==
           narrowed<float>(exact_product(a, x, size, options))));
    fails(ask_on<buffer<float>>(own, matvec, a, iota<float>(3)), errc::invalid_argument,
          {"3 rows"});
  }
}

TEST_CASE("each precision keeps its error bound") {
  uncached_system own;
  const std::size_t n = simulated() ? 24 : current_device().type == device_type::gpu ? 601 : 201;
  const matrix<float> a{any_numbers<float>(n * n, 1), n, n};
  const matrix<float> b{any_numbers<float>(n * n, 2), n, n};
  const auto wanted = exact_product(a, b, {n, n, n});
  for (const auto& [precision, bound] : {std::pair{matmul_precision::full, 1e-6},
                                         {matmul_precision::tf32x3, 1e-6},
                                         {matmul_precision::tf32, 5e-4}}) {
    const matmul_options options{.precision = precision};
    const auto c =
        must(ask_on<matrix<float>>(own, must(own.mgr.spawn_matmul<float>(options)), a, b));
    double error = 0;
    double norm = 0;
    for (std::size_t i = 0; i < wanted.size(); ++i) {
      error += std::pow(c.data[i] - wanted[i], 2);
      norm += std::pow(wanted[i], 2);
    }
    CHECK(std::sqrt(error / norm) < bound);
    if (current_device().type == device_type::gpu)
      check_products<float>(own, options);
    else if (precision != matmul_precision::full)
      skip("tf32 products of awkward shapes", "only a GPU has kernels for them");
  }
  fails(own.mgr.spawn_matmul<double>(matmul_options{.precision = matmul_precision::tf32}),
        errc::invalid_argument, {"tf32", "double"});
}

TEST_CASE("transpose takes gaps and batches") {
  for_each_strategy([](test_system& on) {
    const auto transpose = must(on.mgr.spawn_transpose<std::int32_t>());
    for (const auto& [rows, columns, gap, batch] :
         {shape{0, 3, 0}, {1, 1, 0}, {1, 67, 2}, {31, 33, 0}, {32, 64, 1}, {67, 37, 3, 3}}) {
      const auto x = any_matrix<std::int32_t>(rows, columns, batch, gap, 1);
      matrix<std::int32_t> wanted{{}, columns, rows, rows, batch};
      for (std::size_t index = 0; index < batch; ++index)
        for (const auto value : dense(x, index, true))
          wanted.data.push_back(static_cast<std::int32_t>(value));
      CHECK((must(ask_on<matrix<std::int32_t>>(on, transpose, x)) == wanted));
    }
  });
}

TEST_CASE("matmul names what is wrong with a request, and serves the next") {
  uncached_system own;
  using floats = matrix<float>;
  const auto multiply = must(own.mgr.spawn_matmul<float>());
  const floats good{iota<float>(6), 2, 3};
  const auto refuses = [&](const floats& a, const floats& b, std::string_view words) {
    fails(ask_on<floats>(own, multiply, a, b), errc::invalid_argument, {"matmul", words});
  };
  refuses(good, good, "2x3 and 2x3");
  refuses(good, {iota<float>(5), 3, 2}, "B has 5 elements");
  refuses({iota<float>(6), 2, 3, 2}, good, "leading dimension of 2");
  refuses({iota<float>(2), 1, 1, 0, 2}, {iota<float>(3), 1, 1, 0, 3}, "batches of 2 and 3");
  CHECK(!ask_on<floats>(own, multiply, floats{{}, SIZE_MAX, 0}, floats{{}, 0, SIZE_MAX}));
  CHECK(!ask_on<floats>(own, multiply, floats{{1}, SIZE_MAX, 2}, floats{{1, 2}, 2, 1}));
  fails(ask_on<floats>(own, must(own.mgr.spawn_gemm<float>()), 1.0F, good,
                       floats{iota<float>(3), 3, 1}, 1.0F, good),
        errc::invalid_argument, {"C is 1 of 2x3", "2x1"});
  using resident = matrix<buffer<float>>;
  fails(ask_on<resident>(own, must(own.mgr.spawn_matmul<buffer<float>>()), resident{{}, 1, 1},
                         resident{}),
        errc::invalid_argument, {"null"});
  CHECK((must(ask_on<floats>(own, multiply, good, floats{iota<float>(3), 3, 1})).data ==
         std::vector{5.0F, 14.0F}));
}

} // namespace test
