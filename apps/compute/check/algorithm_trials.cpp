// The built-in actors, against plain loops on the host.

#include "check/trials.hpp"

#include "compute/all.hpp"
#include "compute/std_vectors.hpp"

namespace compute::cli {

namespace {

using whole_list = std::vector<std::int32_t>;
using real_list = std::vector<float>;

template <class T>
matrix<T> small_matrix(std::size_t rows, std::size_t columns) {
  return {small_numbers<T>(rows * columns), rows, columns};
}

template <class T>
std::vector<T> product_of(const matrix<T>& a, const matrix<T>& b) {
  std::vector<T> c(a.rows * b.columns);
  for (std::size_t i = 0; i < a.data.size(); ++i)
    for (std::size_t j = 0; j < b.columns; ++j)
      c[i / a.columns * b.columns + j] += a.data[i] * b.data[i % a.columns * b.columns + j];
  return c;
}

/// The shapes reach the kernels for small, deep and large products.
template <class T>
void try_products(host& on, matmul_precision precision) {
  const auto actor = sound(on.mgr().spawn_matmul<T>(matmul_options{.precision = precision}));
  for (const auto& [m, k, n] :
       {std::array<std::size_t, 3>{1, 1, 1}, {17, 31, 13}, {33, 70'001, 9}, {515, 530, 513}}) {
    const auto a = small_matrix<T>(m, k);
    const auto b = small_matrix<T>(k, n);
    require_equal(reply(actor, a, b).data, product_of(a, b));
  }
}

void try_gemm_and_matvec(host& on) {
  const auto a = small_matrix<float>(131, 1031);
  const auto x = small_matrix<float>(1031, 1);
  auto wanted = product_of(a, x);
  require_equal(reply(sound(on.mgr().spawn_matvec<float>()), a, x.data), wanted);
  const auto c = small_matrix<float>(131, 1);
  for (std::size_t i = 0; i < wanted.size(); ++i)
    wanted[i] = 2 * wanted[i] - c.data[i];
  require_equal(reply(sound(on.mgr().spawn_gemm<float>()), 2.0F, a, x, -1.0F, c).data, wanted);
}

void try_transpose(host& on) {
  const auto a = small_matrix<float>(257, 1031);
  real_list wanted(a.data.size());
  for (std::size_t i = 0; i < wanted.size(); ++i)
    wanted[i % a.columns * a.rows + i / a.columns] = a.data[i];
  require_equal(reply(sound(on.mgr().spawn_transpose<float>()), a).data, wanted);
}

/// Some drivers only go wrong with the long loops of this many elements.
constexpr std::size_t long_length = 20'000'003;

void try_reduce(host& on) {
  auto values = small_numbers<float>(long_length);
  require_equal(std::array{reply(sound(on.mgr().spawn_reduce<float>(reduce_op::sum)), values)},
                std::array{std::accumulate(values.begin(), values.end(), 0.0)});
  values.resize(100'003);
  values[70'001] = -9;
  const auto argmin = sound(on.mgr().spawn_reduce<float, std::uint64_t>(reduce_op::argmin));
  require_equal(std::array{reply(argmin, values)}, std::array{70'001});
  require_equal(std::array{reply(sound(on.mgr().spawn_dot<float>()), values, values)},
                std::array{std::inner_product(values.begin(), values.end(), values.begin(), 0.0)});
}

void try_rows_and_columns(host& on) {
  const auto a = small_matrix<float>(257, 1031);
  const matrix<float> column{real_list(a.columns, 1), a.columns, 1};
  const matrix<float> row{real_list(a.rows, 1), 1, a.rows};
  require_equal(reply(sound(on.mgr().spawn_reduce_rows<float>(reduce_op::sum)), a),
                product_of(a, column));
  require_equal(reply(sound(on.mgr().spawn_reduce_columns<float>(reduce_op::sum)), a),
                product_of(row, a));
}

void try_scan(host& on) {
  auto values = small_numbers<std::int32_t>(long_length);
  const auto found = reply(sound(on.mgr().spawn_scan<std::int32_t>(reduce_op::sum)), values);
  std::partial_sum(values.begin(), values.end(), values.begin());
  require_equal(found, values);
}

void try_filter(host& on) {
  auto values = small_numbers<std::int32_t>(1'000'003);
  const auto found = reply(sound(on.mgr().spawn_filter<std::int32_t>("x > 1")), values);
  std::erase_if(values, [](int x) { return x <= 1; });
  require_equal(found, values);
}

void try_sort(host& on) {
  auto keys = small_numbers<float>(300'007);
  for (std::size_t i = 0; i < keys.size(); ++i)
    keys[i] *= static_cast<float>(i % 1031);
  whole_list places(keys.size());
  std::iota(places.begin(), places.end(), 0);
  const auto [sorted, moved] =
      reply(sound(on.mgr().spawn_sort_by_key<float, std::int32_t>()), keys, places);
  std::ranges::stable_sort(places, {}, [&](int i) { return keys[static_cast<std::size_t>(i)]; });
  require_equal(moved, places);
  std::ranges::sort(keys);
  require_equal(sorted, keys);
}

} // namespace

std::vector<trial> algorithm_trials() {
  using enum matmul_precision;
  return {{"matmul", [](host& on) { try_products<float>(on, full); }},
          {"matmul in tf32", [](host& on) { try_products<float>(on, tf32); }},
          {"matmul in tf32x3", [](host& on) { try_products<float>(on, tf32x3); }},
          {"matmul in fp16", [](host& on) { try_products<float>(on, fp16); }},
          {"matmul in bf16", [](host& on) { try_products<float>(on, bf16); }},
          {"matmul in double", [](host& on) { try_products<double>(on, full); }},
          {"gemm and matvec", try_gemm_and_matvec},
          {"transpose", try_transpose},
          {"reduce and dot", try_reduce},
          {"rows and columns", try_rows_and_columns},
          {"scan", try_scan},
          {"filter", try_filter},
          {"sort", try_sort}};
}

} // namespace compute::cli
