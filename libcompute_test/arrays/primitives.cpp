// Top-k, by-key, counting, random numbers and sparse products: as actors of their own, and in C++.

#include "support.hpp"

#include "compute/scheduling.hpp"
#include "language/arrays/host_primitives.hpp"
#include "support/busy_device.hpp"

namespace test {
namespace {

using whole_list = std::vector<std::int64_t>;
using real_list = std::vector<float>;

constexpr std::int64_t operator""_n(unsigned long long value) {
  return static_cast<std::int64_t>(value);
}

/// Is {{0, 5, 0}, {0, 0, 0}, {1, 0, 2}}, with columns that are unsorted and repeated.
csr_matrix<float> small_sparse() {
  return must(make_csr(3, 3, std::array{0, 2, 2, 4}, std::vector<std::uint64_t>{1, 1, 2, 0},
                       real_list{2, 3, 2, 1}));
}

TEST_CASE("Philox gives the known answers of Random123") {
  using words = std::array<std::uint32_t, 4>;
  using detail::lang::philox;
  CHECK((philox({}, {}) == words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8}));
  CHECK((philox({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}) ==
         words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd}));
  CHECK((philox({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}) ==
         words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1}));
}

TEST_CASE("each primitive is an actor") {
  const actor_of<std::tuple<real_list, whole_list>(real_list, std::int64_t)> top =
      must(mgr().spawn_top_k<float>());
  using ranked = std::tuple<real_list, whole_list>;
  CHECK((must(ask<ranked>(top, real_list{1, 7, NAN, 7, 3}, 3_n)) == ranked{{7, 7, 3}, {1, 3, 4}}));
  fails(ask<ranked>(top, real_list{1}, 2_n), errc::invalid_argument, {"top_k", "k is 2"});
  const auto bottom = must(mgr().spawn_top_k<resident_plane, plane>(sort_order::ascending));
  CHECK((must(ask<std::tuple<plane, indices>>(
             bottom, must(make_tensor(mgr(), plane{{4, 2, 3, 0, 9, -1}, {2, 1, 1, 3}})), 2_n)) ==
         std::tuple{plane{{2, 3, -1, 0}, {2, 1, 1, 2}}, indices{{1, 2, 2, 0}, {2, 1, 1, 2}}}));

  const auto sums = must(mgr().spawn_reduce_by_key<matrix<float>, std::int32_t>(reduce_op::sum));
  const matrix<float> rows{{1, 2, -99, 3, 4, -99, 5, 6}, 3, 2, 3};
  CHECK((must(ask<matrix<float>>(sums, rows, std::vector{2, 0, 2}, 3_n)) ==
         matrix<float>{{3, 4, 0, 0, 6, 8}, 3, 2, 2}));
  fails(ask<matrix<float>>(sums, rows, std::vector{2, 3, 2}, 3_n), errc::invalid_argument,
        {"reduce_by_key", "the key 3 at [1]"});
  const auto least = must(mgr().spawn_reduce_by_key<std::int64_t, std::int64_t>(reduce_op::min));
  CHECK(must(ask<whole_list>(least, whole_list{5, -2, 4}, whole_list{1, 1, 0}, 3_n)) ==
        whole_list{4, -2, INT64_MAX});
  fails(mgr().spawn_reduce_by_key<float, std::int32_t>(reduce_op::argmin), errc::unsupported,
        {"sum, min or max"});

  const auto counts = must(mgr().spawn_bincount<std::int32_t>());
  CHECK(must(ask<whole_list>(counts, std::vector{3, 0, 3}, 4_n)) == whole_list{1, 0, 0, 2});
  const auto bins = must(mgr().spawn_histogram<plane>());
  CHECK(must(ask<whole_list>(bins, plane{{0, 0.5F, 1, 1.5F}, {2, 2}}, 2_n, 0.0, 1.0)) ==
        whole_list{1, 2});

  CHECK(must(ask<real_list>(must(mgr().spawn_uniform<float>()), 2_n, 0_n)) ==
        real_list{0x6627e8 * 0x1p-24F, 0xe169c5 * 0x1p-24F});
  const auto drawn = must(ask<real_list>(must(mgr().spawn_normal<float>()), 1031_n, 7_n));
  check_near({drawn, {1031}}, on_host("normal((1031,), 7) + zero", {{{"zero", plane{{0}, {}}}}}));
}

TEST_CASE("a sparse matrix is checked once, and multiplies from the host or the device") {
  const auto a = small_sparse();
  const auto held = must(make_csr(mgr(), a));
  CHECK((std::array{held.rows(), held.columns(), held.entries()} ==
         std::array<std::size_t, 3>{3, 3, 4}));
  const auto from_host = must(mgr().spawn_sparse_matmul<csr_matrix<float>, float>());
  CHECK(must(ask<real_list>(from_host, a, real_list{1, 10, 100})) == real_list{50, 0, 201});
  fails(ask<real_list>(from_host, a, real_list{1}), errc::invalid_argument, {"(3, 3) and (1,)"});
  fails(ask<real_list>(from_host, csr_matrix<float>{}, real_list{}), errc::invalid_argument,
        {"has not been made"});
  const auto resident = must(mgr().spawn_sparse_matmul<csr_matrix<buffer<float>>, plane>());
  CHECK((must(ask<plane>(resident, held, plane{{1, 2, 10, 20, 100, 200}, {3, 2}})) ==
         plane{{50, 100, 0, 0, 201, 402}, {3, 2}}));
  CHECK((on_host("A @ ones(3)", {.sparse = {{"A", a}}}) == plane{{5, 0, 3}, {3}}));
  fails(make_csr(2, 3, std::array{0, 1, 2}, std::array{0, 3}, real_list{1, 2}),
        errc::invalid_argument, {"make_csr", "the column 3 at [1], in row 1"});
  fails(make_csr(2, 3, std::array{0, 2, 1}, std::array{0}, real_list{1}), errc::invalid_argument,
        {"the offset 1 at [2]"});
}

TEST_CASE("no content of a sparse matrix leads outside of its arrays, or leaves a row unwritten") {
  constexpr std::size_t rows = 5003;
  auto packed = detail::to_operand(
      must(make_csr(rows, rows, iota<int>(rows + 1), iota<int>(rows), real_list(rows))));
  const auto actor = must(mgr().spawn_sparse_matmul<csr_matrix<float>, plane>());
  std::mt19937 random{packed.pitch};
  for (const std::uint32_t limit : {3U, 6000U, 20'000U, UINT32_MAX}) {
    detail::unshare(packed.host);
    const std::span words{reinterpret_cast<std::uint32_t*>(packed.host.data),
                          packed.host.bytes / 4};
    std::ranges::generate(words.first(words.size() - rows), [&] { return random() % limit; });
    const auto damaged = detail::carrier<csr_matrix<float>>::unpack(detail::operand{packed});
    for (const std::size_t width : {1U, 3U})
      CHECK(must(ask<plane>(actor, damaged, random_tensor({rows, width}, limit))).data ==
            real_list(rows * width));
  }
}

TEST_CASE("waiting requests with a top-k and a sparse constant merge, and keep their answers") {
  const std::string text = "top_k(x + A @ ones(3), 2)";
  const auto actor =
      must(mgr().spawn(array_script{text, constant{"A", must(make_csr(mgr(), small_sparse()))},
                                    input<plane>{"x"}, output<plane>{}},
                       batching{}));
  must(ask<plane>(actor, random_tensor({1, 3}, 0)));
  std::vector<decltype(post<plane>(actor, plane{}))> answers;
  answers.reserve(20);
  {
    const busy_device busy{mgr()};
    for (std::size_t i = 0; i < 20; ++i)
      answers.push_back(post<plane>(actor, random_tensor({1 + i % 3, 3}, i)));
    fails(ask<plane>(actor, random_tensor({1, 2}, 0)), errc::invalid_argument);
  }
  for (std::size_t i = 0; i < answers.size(); ++i)
    CHECK((must(answers[i].get()) ==
           on_host(text, {.arrays = {{"x", random_tensor({1 + i % 3, 3}, i)}},
                          .sparse = {{"A", small_sparse()}}})));
  CHECK(must(statistics_for(mgr(), actor)).largest_batch > 1);
}

TEST_CASE("random numbers keep their bits when a job runs in slices") {
  const auto actor = must(mgr().spawn_uniform<float>());
  constexpr std::int64_t count = 20'000'003;
  const auto before = mgr().statistics().launches;
  const auto drawn = must(ask<real_list>(actor, count, 9_n));
  CHECK(mgr().statistics().launches > before + 1);
  CHECK((drawn ==
         on_host("uniform((n,), 9) + zero", {{{"zero", plane{{0}, {}}}}, {{"n", count}}}).data));
}

TEST_CASE("the primitives have the same names in C++") {
  using namespace compute::expr;
  const variable x{"x"};
  const variable k{"k"};
  CHECK(to_string(top_k(x, 2, axis = 0) + arg_top_k(x, 1, largest = false)) ==
        "top_k(x, 2, axis=0) + arg_top_k(x, 1, largest=false)");
  CHECK(to_string(segment_sum(x, k, 3) + segment_min(x, k, 3) + segment_max(x, k, 3)) ==
        "segment_sum(x, k, 3) + segment_min(x, k, 3) + segment_max(x, k, 3)");
  CHECK(to_string(bincount(k, 4) + histogram(uniform({2, 3}, 1) + normal({3}, k), 4, 0, 1)) ==
        "bincount(k, 4) + histogram(uniform((2, 3), 1) + normal((3,), k), 4, 0, 1)");
}

} // namespace
} // namespace test
