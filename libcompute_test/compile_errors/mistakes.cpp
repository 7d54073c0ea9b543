// Mistakes that must not compile. With MISTAKES defined, the compiler must give one error for each,
// which matches the pattern in its comment. Without it, the rest must compile.

#include "compute/all.hpp"
#include "compute/arrays.hpp"
#include "compute/ask.hpp"
#include "compute/std_vectors.hpp"

#include <complex>

struct unregistered {
  int number;
};

void make_mistakes(
    [[maybe_unused]] const compute::manager& mgr,
    [[maybe_unused]] const compute::buffer<int>& numbers,
    [[maybe_unused]] const compute::actor_of<std::vector<int>(std::vector<int>)>& on_ints,
    [[maybe_unused]] const compute::actor_of<float(std::vector<float>)>& on_floats) {
#ifdef MISTAKES
  using namespace compute;
  // error: write\(std::vector<float>\)
  numbers.write(std::vector<float>{1});
  // error: a kernel takes numbers
  mgr.spawn("", "k", in<bool>{});
  // error: an array goes in `in`
  mgr.spawn("", "k", scalar<buffer<int>>{});
  // error: a kernel takes numbers
  mgr.spawn("", "k", out<int*>{});
  // error: put a host array into a buffer first
  mgr.spawn("", "k", fixed{std::vector<int>{}});
  // error: a request or reply type has no (CAF type id|inspect function)
  mgr.spawn("", "k", in_out<unregistered>{});
  // error: spawn takes roles
  mgr.spawn("", "k", 7);
  // error: must return the inputs that the roles name
  mgr.spawn("", "k", in<int>{}, map_request{[](int) { return std::string{}; }});
  // error: must take the outputs that the roles name
  mgr.spawn("", "k", in_out<int>{}, map_reply{[](std::vector<float> x) { return x; }});
  // error: this actor takes no such option
  mgr.spawn_matmul<float>(sort_order::descending);
  // error: both forms must hold the same elements
  in_out<int, buffer<float>>{};
  // error: a stage's input does not fit what it is given
  chain(on_ints, on_floats);
  // error: a stage needs exactly one value
  pipeline_builder<int>{}.add("lonely", on_ints);
  // error: a value of its element type
  recording<>{}.fill(numbers, 1.0);
  // error: it takes a number, or data on a device
  constant{"w", tensor<float>{}};
  // error: a script's roles hold float, double
  input<std::uint16_t>{"x"};
  // error: array_script takes input, parameter, constant
  mgr.spawn(array_script{"_1", in<float>{}, output<float>{}});
  // error: this actor takes float, double and 32- and 64-bit integers
  mgr.spawn_matmul<std::complex<float>>();
  // error: this actor takes float, double and 32- and 64-bit integers
  mgr.spawn_sort<std::complex<double>>();
  // error: a request or reply type has no (CAF type id|inspect function)
  mgr.spawn("", "k", in_out<std::complex<float>>{});
  // error: this actor's input and result hold the same elements
  mgr.spawn_matmul<float, double>();
  // error: a value is not of the type that the actor takes
  ask(on_floats, std::vector<double>{1.0}).get();
  // error: the actor takes another number of values
  ask(on_floats, std::vector<float>{}, 2).get();
  // error: a span is no matrix or buffer
  ask(mgr.spawn_transpose<float>(), std::span<float>{}).get();
  // error: it takes the typed handle that spawn gives
  ask(caf::actor{}, 1).get();
  // error: the result must be a span or an Eigen matrix of its elements that is not const
  ask_into(std::span<const int>{}, on_ints, std::vector<int>{}).get();
  // error: In ask_into, that stands after the result
  ask_into(on_ints, std::span<int>{}, std::vector<int>{}).get();
#endif
}
