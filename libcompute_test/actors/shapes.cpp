// Matrices and tensors keep their shapes, and convert, wherever arrays go.

#include "stages.hpp"

#include "compute/scheduling.hpp"
#include "compute/tensor.hpp"

namespace test {

namespace {

using int_tensor = tensor<int>;
using int_matrix = matrix<int>;
using resident_tensor = tensor<buffer<int>>;
using lengths = std::vector<std::size_t>;

int_tensor counting(lengths shape) {
  return {iota<int>(std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{})),
          std::move(shape)};
}

int_tensor contents_of(const resident_tensor& value) {
  return {must(value.data.read()), value.shape};
}

template <class X, class Y = X>
auto doubler() {
  return must(mgr().spawn(transform{expr::_1 * 2, in<X>{}, out<Y>{}}));
}

int_tensor doubled(int_tensor value) {
  for (auto& x : value.data)
    x *= 2;
  return value;
}

/// Returns a stage that hides `actor` from fusion.
template <class Handle>
auto apart(const Handle& actor) {
  return must(mgr().spawn(chain(actor)));
}

const int_matrix too_long{{1, 1, 100, 100}, 1, 2};
const int_matrix with_gaps{{1, 2, 100, 3, 4}, 2, 2, 3};
const int_matrix too_short{{1, 2, 3}, 2, 2};

template <class Handle>
void sums_only_the_shape(const Handle& sum) {
  CHECK(must(ask<int>(sum, too_long)) == 2);
  CHECK(must(ask<int>(sum, int_matrix{{1, 1, 100}, 1, 2, 3})) == 2);
  CHECK(must(ask<int>(sum, int_matrix{{1, 2, 3, 4, 100}, 1, 2, 0, 2})) == 10);
  CHECK(must(ask<int>(sum, int_matrix{{100}, 0, 3})) == 0);
  fails(ask<int>(sum, with_gaps), errc::invalid_argument, {"gaps"});
  fails(ask<int>(sum, too_short), errc::invalid_argument, {"has 3 elements", "needs 4"});
  fails(ask<int>(sum, int_matrix{{1, 2, 3, 4}, 2, 2, 1}), errc::invalid_argument, {"leading"});
}

TEST_CASE("a tensor goes to the device with its shape") {
  for (const auto& shape : {lengths{}, lengths{0, 3}, lengths{2, 3, 4}, lengths(8, 2)}) {
    const auto given = counting(shape);
    CHECK((contents_of(must(make_tensor(mgr(), given))) == given));
    CHECK((contents_of(must(make_tensor(mgr().async(), given))) == given));
  }
  auto pinned = must(mgr().make_host_array<int>(2));
  std::iota(pinned.begin(), pinned.end(), 0);
  CHECK((contents_of(must(make_tensor(mgr(), tensor<host_array<int>>{pinned, {2, 1}}))) ==
         counting({2, 1})));
}

TEST_CASE("a tensor that does not fit its shape is refused everywhere") {
  const auto transformed = doubler<int_tensor>();
  const auto added = adder<int_tensor>(1);
  const auto transposed = must(mgr().spawn_transpose<int_tensor>());
  const auto fused = must(mgr().spawn(chain(transformed, added)));
  recording<int_tensor> echo;
  const auto replayed = must(mgr().spawn(echo.finish(std::get<0>(echo.inputs()))));
  constexpr auto half = std::size_t{1} << 63;
  const std::pair<int_tensor, const char*> cases[]{{{{1, 2, 3}, {2, 2}}, "needs 4"},
                                                   {{{1, 2, 3}, {1, 2}}, "needs 2"},
                                                   {{{}, {}}, "needs 1"},
                                                   {{{}, {half, 2}}, "too large"},
                                                   {{{1}, lengths(9, 1)}, "9 axes"}};
  for (const auto& [bad, words] : cases) {
    fails(make_tensor(mgr(), bad), errc::invalid_argument, {words});
    for (const auto& actor : {transformed, added, transposed, fused, replayed})
      fails(ask<int_tensor>(actor, bad), errc::invalid_argument, {words});
    const auto make = [result = bad](int) { return result; };
    fails(ask<int_tensor>(must(mgr().spawn(chain(make))), 0), errc::invalid_argument, {words});
    fails(ask<int_tensor>(must(mgr().spawn(chain(make, added))), 0), errc::invalid_argument,
          {words});
    fails(mgr().spawn_sort<int_tensor>(warm_up{bad}), errc::invalid_argument, {words});
    const resident_tensor held{must(mgr().make_buffer(bad.data)), bad.shape};
    fails(recording<>{}.fill(held, 1), errc::invalid_argument, {words});
    fails(mgr().spawn(stage_kernels, "subtract", in<int>{}, fixed{held}, out<int>{}),
          errc::invalid_argument, {words});
  }
}

TEST_CASE("a transform answers in the shape of its inputs") {
  const auto tensors = doubler<int_tensor>();
  // The same length in a row, so that a kept plan or a merged launch would show.
  for (const auto& shape :
       {lengths{2, 6}, lengths{6, 2}, lengths{2, 3, 2}, lengths{}, lengths{4, 0}})
    CHECK((must(ask<int_tensor>(tensors, counting(shape))) == doubled(counting(shape))));
  const auto matrices = doubler<int_matrix>();
  CHECK((must(ask<int_matrix>(matrices, int_matrix{{1, 2, 3, 4}, 1, 2, 0, 2})) ==
         int_matrix{{2, 4, 6, 8}, 1, 2, 2, 2}));
  CHECK((must(ask<int_matrix>(matrices, too_long)) == int_matrix{{2, 2}, 1, 2, 2}));
  fails(ask<int_matrix>(matrices, with_gaps), errc::invalid_argument, {"transform", "gaps"});
  fails(ask<int_matrix>(matrices, too_short), errc::invalid_argument, {"needs 4"});
  CHECK((must(ask<int_matrix>(doubler<int, int_matrix>(), ints{1, 2})) ==
         int_matrix{{2, 4}, 1, 2, 2}));
  CHECK((contents_of(must(ask<resident_tensor>(doubler<int_matrix, resident_tensor>(),
                                               too_long))) == int_tensor{{2, 2}, {1, 2}}));

  const auto mixed = must(
      mgr().spawn(transform{must(expr::parse("_1 + _2 + _3 + t[0]")), table<int_tensor>{"t"},
                            in<int>{}, in<int_matrix>{}, in_out<int_tensor, resident_tensor>{}}));
  const int_tensor offset{{100}, {1, 1, 1}};
  const int_matrix wide{iota<int>(6), 2, 3};
  CHECK(
      (contents_of(must(ask<resident_tensor>(mixed, offset, ints(6, 1), wide, counting({2, 3})))) ==
       int_tensor{{101, 103, 105, 107, 109, 111}, {2, 3}}));
  fails(ask<resident_tensor>(mixed, offset, ints(6, 1), wide, counting({3, 2})),
        errc::invalid_argument, {"(2, 3)", "(3, 2)"});
}

TEST_CASE("a kernel gets all the data of a matrix, and its results keep their shapes") {
  CHECK((must(ask<int_tensor>(scaler<int_tensor>(2), counting({2, 1, 3}))) ==
         doubled(counting({2, 1, 3}))));
  CHECK((must(ask<int_matrix>(scaler<int_matrix>(2), with_gaps)) ==
         int_matrix{{2, 4, 200, 6, 8}, 2, 2, 3}));
  CHECK((must(ask<int_matrix>(adder<int_matrix>(1), with_gaps)) ==
         int_matrix{{2, 3, 101, 4, 5}, 2, 2, 3}));
  fails(ask<int_matrix>(scaler<int_matrix>(2), too_short), errc::invalid_argument, {"needs 4"});
  const auto kept =
      must(mgr().spawn(stage_kernels, "scale", in_out<int_matrix, resident_tensor>{}, fixed{2}));
  CHECK((contents_of(must(ask<resident_tensor>(kept, int_matrix{iota<int>(6), 2, 3}))) ==
         doubled(counting({2, 3}))));
  const auto ones = must(make_tensor(mgr(), int_tensor{ints(4, 1), {2, 2}}));
  const auto less = must(
      mgr().spawn(stage_kernels, "subtract", in<int_tensor>{}, fixed{ones}, out<int_tensor>{}));
  CHECK((must(ask<int_tensor>(less, counting({4, 1}))) == int_tensor{{-1, 0, 1, 2}, {4, 1}}));
  const auto trimmed =
      must(mgr().spawn(stage_kernels, "keep_below", in<int_tensor>{},
                       out<int_tensor>{}.trimmed_by(2), scratch<std::uint32_t>{1}, fixed{3}));
  for (const auto& actor : {trimmed, apart(trimmed)})
    CHECK((must(ask<int_tensor>(actor, counting({2, 3}))) == counting({3})));
}

TEST_CASE("the built-in actors take and give tensors") {
  const auto multiply = must(mgr().spawn_matmul<int_tensor>());
  const int_tensor swap{{0, 1, 1, 0}, {2, 2}};
  for (const auto& actor : {multiply, apart(multiply)}) {
    CHECK((must(ask<int_tensor>(actor, counting({1, 2}), swap)) == int_tensor{{1, 0}, {1, 2}}));
    CHECK((must(ask<int_tensor>(actor, counting({2, 1, 2, 1, 2}), swap)) ==
           int_tensor{{1, 0, 3, 2, 5, 4, 7, 6}, {2, 1, 2, 1, 2}}));
    CHECK(
        (must(ask<int_tensor>(actor, swap, counting({1, 2, 1}))) == int_tensor{{1, 0}, {1, 2, 1}}));
    fails(ask<int_tensor>(actor, counting({2}), swap), errc::invalid_argument, {"not a matrix"});
    fails(ask<int_tensor>(actor, counting({2, 3, 1, 1}), counting({3, 2, 1, 1})),
          errc::invalid_argument, {"(2, 3)", "(3, 2)"});
  }
  CHECK((must(ask<int_tensor>(must(mgr().spawn_gemm<int_tensor>()), 1, swap, swap, 2, swap)) ==
         int_tensor{{1, 2, 2, 1}, {2, 2}}));
  CHECK((must(ask<int_tensor>(must(mgr().spawn_matvec<int_tensor>()), swap, counting({2}))) ==
         int_tensor{{1, 0}, {2}}));
  CHECK((contents_of(must(ask<resident_tensor>(
             must(mgr().spawn_transpose<int_tensor, resident_tensor>()), counting({1, 2, 3})))) ==
         int_tensor{{0, 3, 1, 4, 2, 5}, {1, 3, 2}}));
  CHECK(must(ask<int>(must(mgr().spawn_reduce<int_tensor>(reduce_op::sum)), counting({2, 3}))) ==
        15);
  CHECK((must(ask<int_tensor>(must(mgr().spawn_reduce_rows<int_tensor>(reduce_op::sum)),
                              counting({2, 3}))) == int_tensor{{3, 12}, {2}}));
  CHECK((must(ask<int_tensor>(must(mgr().spawn_scan<int_tensor>(reduce_op::sum)),
                              counting({2, 2}))) == int_tensor{{0, 1, 3, 6}, {2, 2}}));
  CHECK((must(ask<int_matrix>(must(mgr().spawn_sort<int_matrix>()), int_matrix{{4, 3, 0}, 2, 1})) ==
         int_matrix{{3, 4}, 2, 1, 1}));
  CHECK((must(ask<int_matrix>(must(mgr().spawn_filter<int_matrix>("x > 0")), too_long)) ==
         int_matrix{{1, 1}, 1, 2, 2}));
}

TEST_CASE("a matrix is only as much of an array as its shape covers") {
  const auto sum = must(mgr().spawn_reduce<int>(reduce_op::sum));
  const auto summed_by = [](const auto& stage) {
    pipeline_builder<int_matrix> builder;
    return must(
        mgr().spawn(builder.finish(builder.add("sum", stage, std::get<0>(builder.inputs())))));
  };
  sums_only_the_shape(must(mgr().spawn_reduce<int_matrix>(reduce_op::sum)));
  sums_only_the_shape(
      must(mgr().spawn(transform{expr::_1 + 0, in<int_matrix>{}, reduced<int>{reduce_op::sum}})));
  sums_only_the_shape(summed_by(sum));
  sums_only_the_shape(summed_by(apart(sum)));
  sums_only_the_shape(summed_by(must(mgr().spawn_reduce<buffer<int>>(reduce_op::sum))));
  sums_only_the_shape(summed_by(apart(must(mgr().spawn_reduce<buffer<int>>(reduce_op::sum)))));
  sums_only_the_shape(summed_by([](const ints& x) { return std::reduce(x.begin(), x.end()); }));
  sums_only_the_shape(must(mgr().spawn(chain(scaler<int_matrix>(1), scaler(1), sum))));

  const auto total = must(mgr().make_buffer<int>(1));
  const auto pair = must(mgr().make_buffer<int>(2));
  recording<int_matrix> calls;
  const auto [given] = calls.inputs();
  must(calls.call(sum, given, total));
  must(calls.copy(given, pair));
  const auto replayed = must(mgr().spawn(calls.finish(total, pair, given.as<ints>())));
  using three = std::tuple<ints, ints, ints>;
  CHECK((must(ask<three>(replayed, too_long)) == three{{2}, {1, 1}, {1, 1}}));
  fails(ask<three>(replayed, with_gaps), errc::invalid_argument, {"gaps"});
  fails(ask<three>(replayed, too_short), errc::invalid_argument, {"needs 4"});

  const matrix<buffer<int>> held{must(mgr().make_buffer(too_long.data)), 1, 2};
  recording<> captures;
  must(captures.fill(held, 3));
  must(captures.call(sum, held, total));
  CHECK((must(ask<std::tuple<ints, ints>>(must(mgr().spawn(captures.finish(total, held.data))),
                                          launch{})) == std::tuple{ints{6}, ints{3, 3, 100, 100}}));
}

TEST_CASE("a pipeline converts between tensors, matrices and arrays") {
  const auto twice = doubler<tensor<host_array<int>>, resident_tensor>();
  const auto turn = must(mgr().spawn_transpose<int>());
  const auto flat = adder(1);
  const auto check = [](const auto& first, const auto& second, const auto& third) {
    pipeline_builder<int_tensor> builder;
    const auto larger = builder.add("twice", first, std::get<0>(builder.inputs()));
    const auto turned = builder.add("turn", second, larger);
    const auto again = builder.add("again", first, turned);
    const auto row = builder.add("last", first, builder.add("flat", third, again));
    const auto actor = must(mgr().spawn(builder.finish(larger.template as<int_matrix>(),
                                                       again.template as<int_tensor>(),
                                                       row.template as<int_tensor>())));
    using results = std::tuple<int_matrix, int_tensor, int_tensor>;
    CHECK((must(ask<results>(actor, counting({2, 3}))) == results{{{0, 2, 4, 6, 8, 10}, 2, 3, 3},
                                                                  {{0, 12, 4, 16, 8, 20}, {3, 2}},
                                                                  {{2, 26, 10, 34, 18, 42}, {6}}}));
    CHECK((must(ask<results>(actor, counting({3, 1, 1, 2}))) ==
           results{{{0, 2, 4, 6, 8, 10}, 1, 2, 2, 3},
                   {{0, 4, 8, 12, 16, 20}, {3, 2, 1}},
                   {{2, 10, 18, 26, 34, 42}, {6}}}));
    fails(ask<results>(actor, counting({6})), errc::invalid_argument, {"turn", "not a matrix"});
  };
  check(twice, turn, flat);
  check(apart(twice), turn, apart(flat));
  check(twice, apart(turn), flat);
}

TEST_CASE("a recording takes tensors as inputs, captured values and destinations") {
  const auto multiply = must(mgr().spawn_matmul<int>());
  const auto swap = must(make_tensor(mgr(), int_tensor{{0, 1, 1, 0}, {2, 2}}));
  const auto product = must(make_tensor(mgr(), counting({3, 2})));
  recording<int_tensor> steps;
  const auto [given] = steps.inputs();
  must(steps.call(multiply, given, swap, product));
  must(steps.call(doubler<int_tensor>(), product, given));
  const auto replayed = must(mgr().spawn(steps.finish(product, given)));
  using both = std::tuple<int_tensor, int_tensor>;
  const int_tensor swapped{{1, 0, 3, 2, 5, 4}, {3, 2}};
  CHECK((must(ask<both>(replayed, counting({3, 2}))) == both{swapped, doubled(swapped)}));
  fails(ask<both>(replayed, counting({3, 1, 2})), errc::invalid_argument,
        {"(3, 1, 2)", "destination"});
}

} // namespace

} // namespace test
