#include "../stages.hpp"

#include "actors/manager/manager_core.hpp"
#include "compute/scheduling.hpp"
#include "compute/tensor.hpp"

namespace test {

namespace {

TEST_CASE("a pipeline binds constants to its stages") {
  const auto weights = must(make_tensor(mgr(), tensor<int>{{0, 1, 1, 0}, {2, 2}}));
  const auto bias = must(mgr().make_buffer(ints{1, 2}));
  const auto multiply = must(mgr().spawn_matmul<int>());
  const auto less =
      must(mgr().spawn(stage_kernels, "subtract", in<int>{}, in<buffer<int>>{}, out<int>{}));
  const auto scale = must(mgr().spawn(stage_kernels, "scale", in_out<int>{}, scalar<int>{}));
  const auto describe = [&](const auto& middle) {
    pipeline_builder<matrix<int>> builder;
    const auto three = builder.constant(3);
    const auto product =
        builder.add("multiply", multiply, std::get<0>(builder.inputs()), builder.constant(weights));
    const auto offset = builder.add("offset", scale, builder.constant(bias), three);
    return builder.finish(
        builder.add("scale", scale, builder.add("less", middle, product, offset), three));
  };
  const matrix<int> row{{10, 20}, 1, 2};
  const auto on_host = [](ints x, const ints& y) {
    std::transform(x.begin(), x.end(), y.begin(), x.begin(), std::minus{});
    return x;
  };
  const auto fused = must(mgr().spawn(describe(less), warm_up{row}));
  const auto unfused = must(mgr().spawn(describe(on_host), warm_up{row}));
  for (const auto& actor : {fused, unfused, fused}) {
    must(bias.write(ints{1, 2}));
    CHECK((must(ask<ints>(actor, row)) == ints{51, 12}));
    CHECK((must(bias.read()) == ints{1, 2}));
    must(bias.fill(0));
    CHECK((must(ask<ints>(actor, row)) == ints{60, 30}));
  }
  const auto& core = *detail::access::state(mgr());
  CHECK_MESSAGE(core.parts_of(fused.address()).behavior != nullptr, "it is one job");
  const auto drawing = describe(less).graphviz();
  for (const auto* edge : {"constant1 -> stage2", "constant1 -> stage4", "constant2 -> stage1"})
    CHECK(drawing.find(edge) != std::string::npos);
}

TEST_CASE("constants reach host functions and the reply") {
  const auto values = must(mgr().make_buffer(ints{1, 2, 100}));
  pipeline_builder<int> builder;
  const auto held = builder.constant(matrix<buffer<int>>{values, 1, 2});
  const auto half = builder.constant(0.5);
  const auto total = builder.add(
      "total",
      [](int x, const ints& y, double z) { return x + std::reduce(y.begin(), y.end()) + z; },
      std::get<0>(builder.inputs()), held, half);
  const auto actor = must(mgr().spawn(builder.finish(total, half, held.as<tensor<int>>())));
  using results = std::tuple<double, double, tensor<int>>;
  for (const int x : {10, 20})
    CHECK((must(ask<results>(actor, x)) == results{x + 3.5, 0.5, {{1, 2}, {1, 2}}}));
}

TEST_CASE("a pipeline with a wrong constant is not spawned") {
  const auto spawn_with = [](auto value) {
    pipeline_builder<int> builder;
    return mgr().spawn(builder.finish(builder.constant(std::move(value))));
  };
  fails(spawn_with(buffer<int>{}), errc::invalid_argument, {"constant 1", "null"});
  fails(spawn_with(tensor<buffer<int>>{must(mgr().make_buffer<int>(3)), {2, 2}}),
        errc::invalid_argument, {"constant 1", "needs 4"});
}

} // namespace

} // namespace test
