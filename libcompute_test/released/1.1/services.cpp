// Scripts, primitives, 16-bit products and sharing. With the address of a server, it makes only the
// requests of formats/wire.txt.

#include "support.hpp"

#include <compute/arrays.hpp>
#include <compute/cluster.hpp>
#include <compute/replacement.hpp>
#include <compute/scheduling.hpp>
#include <compute/sparse.hpp>

using namespace std::chrono_literals;

namespace {

csr_matrix<float> two_rows() {
  return must(make_csr(2, 3, std::vector{0, 1, 3}, std::vector{2, 0, 1}, floats{1, 2, 3}));
}

void new_values(const manager& mgr, target where) {
  const auto script =
      mgr.spawn(array_script{"k * sum(x, axis=1) + A @ ones((3,))", input<rows>{"x", 3},
                             input<csr_matrix<float>>{"A"}, constant{"k", 2.0F}, output<rows>{}},
                priority::high, where);
  const auto multiply =
      mgr.spawn_matmul<bfloat16, float>(matmul_options{.precision = matmul_precision::bf16}, where);
  EXPECT(reply(script, rows{{1, 2, 3, 4}, {1, 2, 2}}, two_rows()) == rows{{9, 17}, {1, 2}});
  const matrix<bfloat16> three{{bfloat16{3}}, 1, 1};
  EXPECT(reply(multiply, three, three).data == floats{9});
}

void scripts(const manager& mgr) {
  const auto w = must(make_tensor(mgr, rows{{1, 0, 0, 1}, {2, 2}}));
  const auto b = must(mgr.make_buffer(floats{1, 1}));
  const rows x{{1, 2}, {1, 2}};
  const actor_of<std::tuple<rows, float>(rows, float)> layer = must(mgr.spawn(
      array_script{"y = x @ w + k * b; top = max(y);", input<rows>{"x"}, parameter<float>{"k"},
                   constant{"w", w}, constant{"b", b}, output<rows>{"y"},
                   scalar_output<float>{"top"}, expr::options{.precision = matmul_precision::fp16}},
      batching{.most = 8, .wait = 1us}, warm_up{x, 1.0F}));
  EXPECT(reply(layer, x, 1) == std::tuple{rows{{2, 3}, {1, 2}}, 3.0F});
  replacement next;
  next.add(w, rows{{0, 1, 1, 0}, {2, 2}}).add(b, floats{10, 20});
  must(next.commit());
  EXPECT(std::get<1>(reply(layer, x, 2)) == 41);
  EXPECT(!must(explain(mgr, layer, x, 1.0F)).empty());
  const actor_statistics seen = must(statistics_for(mgr, layer));
  EXPECT(seen.errors == 0 && seen.requests > 0 && seen.latency.p50 <= seen.latency.max &&
         seen.batches > 0);

  using namespace compute::expr;
  const variable v{"v"};
  const array_outcome done = must(evaluate_arrays(
      sum(matmul(transpose(v), v)[{slice(1), ellipsis()}], axis = 1), {{{"v", x}}}));
  EXPECT(done.result && std::get<rows>(*done.result).data == floats{6});
}

void primitives(const manager& mgr) {
  const floats x{4, 9, 1, 7};
  const std::vector keys{1, 0, 1, 1};
  EXPECT(reply(mgr.spawn_top_k<float>(), x, 2) == std::tuple{floats{9, 7}, longs{1, 3}});
  EXPECT(reply(mgr.spawn_reduce_by_key<float, int>(reduce_op::sum), x, keys, 2) == floats{9, 12});
  EXPECT(reply(mgr.spawn_bincount<int>(), keys, 2) == longs{1, 3});
  EXPECT(reply(mgr.spawn_histogram<float>(), x, 2, 0, 10) == longs{2, 2});
  EXPECT(reply(mgr.spawn_uniform<float>(), 3, 3) != reply(mgr.spawn_normal<float>(), 3, 3));
  EXPECT(reply(mgr.spawn_sparse_matmul<csr_matrix<buffer<float>>, float>(),
               must(make_csr(mgr, two_rows())), floats{1, 10, 100}) == floats{100, 32});
  const matrix<half> two{{half{2}}, 1, 1};
  EXPECT(reply(mgr.spawn_gemm<half>(), 3, two, two, -1, two).data[0] == half{10});
}

void sharing(const manager& mgr) {
  const auto negate =
      mgr.spawn("kernel void k(global int* x, int n) { if (get_global_id(0) < n) "
                "x[get_global_id(0)] *= -1; }",
                "k", in_out<int>{}, element_count<int>{}, ticket{}, independent{}, priority::low);
  const ticket mine;
  mine.set_priority(priority::normal);
  mine.finish_by(std::chrono::steady_clock::now() + 10min);
  EXPECT(reply(negate, std::vector{1, 2}, mine) == std::vector{-1, -2});
  const ticket dropped;
  dropped.abort();
  const auto refused = ask(negate, std::vector{1}, dropped).get();
  EXPECT(!refused && code_of(refused.error()) == errc::cancelled);
}

} // namespace

int main(int argc, char** argv) try {
  caf::actor_system_config config;
  setup_cluster(config);
  caf::actor_system system{config};
  const manager mgr{system};
  if (argc > 1) {
    new_values(mgr, must(connect(mgr, argv[1])));
  } else {
    new_values(mgr, {});
    scripts(mgr);
    primitives(mgr);
    sharing(mgr);
  }
  std::cout << "passed\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
