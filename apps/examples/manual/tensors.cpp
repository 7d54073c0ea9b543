#include "manual.hpp"

#include <compute/replacement.hpp>
#include <compute/tensor.hpp>

namespace manual {

void tensors(const manager& mgr) {
  auto negate = *mgr.spawn(transform{-expr::_1, in<tensor<float>>{}, out<tensor<float>>{}});
  const tensor<float> x{.data = {1, 2, 3, 4, 5, 6}, .shape = {3, 1, 2}};
  fmt::print("shape {}\n", ask(negate, x).get()->shape); // [3, 1, 2]

  const auto weights = *make_tensor(mgr, tensor<float>{{1, 0, 0, 1}, {2, 2}});
  const auto bias = *mgr.make_buffer(std::vector<float>{1, 1});
  auto multiply = *mgr.spawn_matmul<float>();
  auto add = *mgr.spawn(transform{expr::_1 + expr::_2, in<float>{}, in<float>{}, out<float>{}});
  pipeline_builder<matrix<float>> builder;
  const auto [row] = builder.inputs();
  const auto product = builder.add("multiply", multiply, row, builder.constant(weights));
  auto layer = *mgr.spawn(builder.finish(builder.add("add", add, product, builder.constant(bias))));

  replacement next;
  next.add(weights, tensor<float>{{0, 1, 1, 0}, {2, 2}});
  next.add(bias, std::vector<float>{10, 20});
  if (const auto done = next.commit(); !done)
    fmt::print("{}\n", compute::to_string(done.error()));

  fmt::print("layer {}\n", *ask(layer, matrix<float>{{1, 2}, 1, 2}).get());
}

} // namespace manual
