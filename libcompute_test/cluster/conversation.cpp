// Asks a node for all that release 1.0 offered, one request at a time. conversations/ holds
// recordings of this, so a change to what it sends needs another test case.

#include "servers.hpp"

namespace test {

namespace {

using number = std::int32_t;
using grid = matrix<number>;

/// Keeps each actor and buffer, so that no release comes between the requests.
struct talk {
  template <class T>
  T keep(caf::expected<T> made) {
    return std::any_cast<T>(kept.emplace_back(must(std::move(made))));
  }

  template <class Handle, class Reply, class... Ts>
  void check(caf::expected<Handle> spawned, const Reply& expected, Ts... values) {
    CHECK((must(user.ask<Reply>(keep(std::move(spawned)), std::move(values)...)) == expected));
  }

  client user;
  const manager& mgr = user.mgr;
  compute::node far;
  std::vector<std::any> kept;
};

void ask_for_arrays(talk& t) {
  const ints x{3, -1, 2};
  const operation product{"both(a, b)", "1", "#define both(a, b) ((a) * (b))"};
  t.check(t.mgr.spawn_reduce<number>(reduce_op::max, t.far), 3, x);
  t.check(t.mgr.spawn_reduce<number, std::uint64_t>(reduce_op::argmin, t.far), std::uint64_t{1}, x);
  t.check(t.mgr.spawn_reduce<number>(product, t.far), -6, x);
  t.check(t.mgr.spawn_dot<number>(t.far), 14, x, x);
  t.check(t.mgr.spawn_scan<number>(product, scan_options{true, true}, t.far), ints{1, 3, -3}, x);
  t.check(t.mgr.spawn_filter<number>("x > 0", t.far), ints{3, 2}, x);
  t.check(t.mgr.spawn_sort<number>(sort_order::descending, t.far), ints{3, 2, -1}, x);
  t.check(t.mgr.spawn_sort_by_key<number, float>(t.far),
          std::tuple{ints{-1, 2, 3}, floats{2, 3, 1}}, x, floats{1, 2, 3});
}

void ask_for_matrices(talk& t) {
  const grid a{{1, 2, 3, 4}, 2, 2, 2};
  t.check(t.mgr.spawn_reduce_rows<number>(reduce_op::sum, t.far), ints{3, 7}, a);
  t.check(t.mgr.spawn_reduce_columns<number>(reduce_op::min, t.far), ints{1, 2}, a);
  t.check(t.mgr.spawn_transpose<number>(t.far), grid{{1, 3, 2, 4}, 2, 2, 2}, a);
  t.check(t.mgr.spawn_matmul<number>(matmul_options{.transpose_b = true}, t.far),
          grid{{5, 11, 11, 25}, 2, 2, 2}, a, a);
  t.check(t.mgr.spawn_gemm<number>(t.far), grid{{15, 22, 33, 48}, 2, 2, 2}, 2, a, a, 1, a);
  t.check(t.mgr.spawn_matvec<float>(matmul_options{true, false, matmul_precision::tf32x3}, t.far),
          floats{4, 6}, matrix<float>{{1, 2, 3, 4}, 2, 2}, floats{1, 1});
}

void ask_for_transforms(talk& t) {
  const expr::options how{.real = expr::type::float32, .step_limit = 99, .fast_math = true};
  t.check(t.mgr.spawn(transform{must(expr::parse("k * _1 + t[1]")), in_out<float>{},
                                parameter<float>{"k"}, table<float>{"t"}, how},
                      t.far),
          floats{7, 9}, floats{1, 2}, 2.0F, floats{0, 5});
  t.check(t.mgr.spawn(transform{expr::_1 * expr::_2, in<number>{}, in<number>{},
                                reduced<number>{reduce_op::max}},
                      t.far),
          8, ints{1, 2}, ints{3, 4});
}

void ask_for_kernels_and_memory(talk& t) {
  constexpr auto text =
      "kernel void add(global int* x, int k) { x[get_global_id(0)] += STEP * k; }";
  const auto code = t.keep(t.mgr.build(text, {.macros = {{"STEP", "10"}}}, t.far));
  const auto all_but_one = [](const ints& x) { return nd_range{{x.size() - 1}}; };
  t.check(t.mgr.spawn(code, "add", all_but_one, in_out<number>{}, scalar<number>{}, ticket{}),
          ints{21, 2}, ints{1, 2}, 2, ticket{});
  const auto x = t.keep(t.mgr.make_buffer(ints{1, 2, 3}, t.far));
  const auto y = t.keep(t.mgr.make_buffer<number>(3, t.far));
  must(t.user.ask<int_buffer>(t.keep(t.mgr.spawn(code, "add", in_out<int_buffer>{}, fixed{1})), x));
  must(y.fill(7));
  must(must(y.slice(1, 1)).write(ints{8}));
  must(x.ready());
  CHECK((must(x.read()) == ints{11, 12, 13}));
  CHECK((must(y.read()) == ints{7, 8, 7}));
  fails(t.user.ask<number>(t.keep(t.mgr.spawn_dot<number>(t.far)), ints{1}, ints{}),
        errc::invalid_argument);
}

TEST_CASE("a conversation with all that 1.0 offered") {
  const char* const given = std::getenv("COMPUTE_TEST_NODE");
  const auto own = given == nullptr ? std::make_unique<server_process>() : nullptr;
  talk t;
  t.far = must(connect(t.mgr, own ? own->address : given));
  ask_for_arrays(t);
  ask_for_matrices(t);
  ask_for_transforms(t);
  ask_for_kernels_and_memory(t);
}

} // namespace

} // namespace test
