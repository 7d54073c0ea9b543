#include "support.hpp"

#include "compute/complex.hpp"
#include "compute/eigen.hpp"

namespace test {

namespace {

using by_rows = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

Eigen::MatrixXf whole_numbers(Eigen::Index rows, Eigen::Index columns) {
  return Eigen::MatrixXf::NullaryExpr(rows, columns, [](Eigen::Index i, Eigen::Index j) {
    return static_cast<float>((7 * i + 3 * j + i * j) % 11 - 5);
  });
}

template <class X, class Y>
bool same_matrix(const X& x, const Y& y) {
  return x.rows() == y.rows() && x.cols() == y.cols() && x == y;
}

} // namespace

TEST_CASE("Eigen's matrices go in and out in either order") {
  const auto multiply = mgr().spawn_matmul<float>();
  for (const auto [m, k, n] :
       {std::array{1, 1, 1}, {0, 3, 2}, {1, 7, 5}, {5, 7, 1}, {31, 17, 13}, {301, 3, 307}}) {
    const auto a = whole_numbers(m, k);
    const by_rows b = whole_numbers(k, n);
    const Eigen::MatrixXf expected = a.lazyProduct(b);
    const auto reply = must(compute::ask(multiply, a, b));
    CHECK(same_matrix(as_eigen(reply), expected));
    Eigen::MatrixXf c;
    must(ask_into(c, multiply, a, b));
    CHECK(same_matrix(c, expected));
    by_rows d(n, m);
    must(ask_into(d, multiply, b.transpose(), a.transpose()));
    CHECK(same_matrix(d, expected.transpose()));
  }
}

TEST_CASE("blocks, expressions, temporaries and vectors of Eigen") {
  const auto multiply = mgr().spawn_matmul<float>();
  const auto a = whole_numbers(6, 6);
  by_rows c = by_rows::Zero(4, 5);
  auto coming = ask_into(c.block(1, 1, 2, 3), multiply, a.block(1, 2, 2, 4),
                         by_rows{2 * a.topLeftCorner(4, 3)});
  must(std::move(coming));
  by_rows expected = by_rows::Zero(4, 5);
  expected.block(1, 1, 2, 3) = 2 * a.block(1, 2, 2, 4).lazyProduct(a.topLeftCorner(4, 3));
  CHECK(c == expected);
  fails(ask_into(c.block(0, 0, 3, 2), multiply, a.topRows(2), a.leftCols(3)),
        errc::invalid_argument, {"(2, 3)", "(3, 2)"});
  Eigen::Matrix2f fixed_size;
  fails(ask_into(fixed_size, multiply, a, a + a), errc::invalid_argument, {"(6, 6)"});

  Eigen::VectorXf y;
  must(ask_into(y, mgr().spawn_matvec<float>(), a, a.col(2)));
  CHECK(same_matrix(y, a.lazyProduct(a.col(2))));
  CHECK(to_tensor(a.topLeftCorner(2, 3)) == tensor<float>{{-5, -2, 1, 2, -5, -1}, {2, 3}});
  CHECK(same_matrix(as_eigen(to_tensor(a)), a));
  const auto negate = mgr().spawn(transform{-expr::_1, in<tensor<float>>{}, out<tensor<float>>{}});
  const auto row = must(compute::ask(negate, a.row(2)));
  CHECK(same_matrix(as_eigen(row), -a.row(2)));
  CHECK(must(compute::ask(negate, a.col(2))).shape == std::vector<std::size_t>{6});
  must(ask_into(y, mgr().spawn_matvec<float>(), a, a.row(2)));
  CHECK(same_matrix(y, a.lazyProduct(a.row(2).transpose())));
  CHECK(must(statistics_for(mgr(), negate)).errors == 0);
}

TEST_CASE("Eigen's complex matrices go to a kernel of float2") {
  const Eigen::MatrixXcf z = whole_numbers(3, 2) * std::complex<float>{1, 2};
  Eigen::MatrixXcf turned;
  must(ask_into(turned, mgr().spawn(asked_kernels, "turn", in_out<matrix<std::complex<float>>>{}),
                z));
  CHECK(same_matrix(turned, z * std::complex<float>{0, 1}));
}

} // namespace test
