#include "manual.hpp"

namespace manual {

void expressions(const manager& mgr) {
  using namespace compute::expr;

  // An actor that takes and answers std::vector<double>.
  auto root = *mgr.spawn(transform{pi * sqrt(2 + _1), in<double>{}, out<double>{}});

  // The same tree in the interpreter, which needs no device. Its result is 3π.
  const outcome done = *evaluate(pi * sqrt(2 + _1), {.arguments = {7.0}});
  fmt::print("root {:.4f} {:.4f}\n", ask(root, std::vector{7.0}).get().value()[0],
             std::get<double>(done.result.value()));

  const variable w{"w"}, i{"i"};
  const array bias{"bias"};
  const inputs given{.variables = {{"w", 0.5}, {"i", 1}},
                     .arrays = {{"bias", std::vector{2.0, 4.0}}}};
  const double weighted = std::get<double>(*evaluate(w * bias[i], given)->result); // 2
  fmt::print("weighted {}\n", weighted);

  using resident = buffer<float>;
  const variable a{"a"};
  actor_of<resident(float, resident, resident)> axpy =
      *mgr.spawn(transform{a * _1 + _2, parameter<float>{a}, in<resident>{}, in_out<resident>{}});
  actor_of<float(resident, resident)> dot = *mgr.spawn(
      transform{_1 * _2, in<resident>{}, in<resident>{}, reduced<float>{reduce_op::sum}});
  const auto x = *mgr.make_buffer(std::vector<float>{1, 2});
  const auto y = *ask(axpy, 3.0F, x, *x.clone()).get();
  fmt::print("dot {}\n", *ask(dot, x, y).get());
}

} // namespace manual
