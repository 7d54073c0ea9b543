// Mistakes that must not compile. With MISTAKES defined, the compiler must say what each comment
// after `error:` says. Without it, the rest must compile.

#include "compute/all.hpp"
#include "compute/std_vectors.hpp"

void make_mistakes(
    [[maybe_unused]] const compute::manager& mgr,
    [[maybe_unused]] const compute::buffer<int>& numbers,
    [[maybe_unused]] const compute::actor<std::vector<int>(std::vector<int>)>& on_ints,
    [[maybe_unused]] const compute::actor<float(std::vector<float>)>& on_floats) {
#ifdef MISTAKES
  using namespace compute;
  // error: write(std::vector<float>)
  numbers.write(std::vector<float>{1});
  // error: a kernel takes numbers
  mgr.spawn("", "k", in<bool>{});
  // error: spawn takes roles
  mgr.spawn("", "k", 7);
  // error: must return the inputs that the roles name
  mgr.spawn("", "k", in<int>{}, map_request{[](int x) { return x; }});
  // error: both forms must hold the same elements
  in_out<int, buffer<float>>{};
  // error: a stage's input does not fit what it is given
  chain(on_ints, on_floats);
  // error: a stage needs exactly one value
  pipeline_builder<int>{}.add("lonely", on_ints);
  // error: a value of its element type
  recording<>{}.fill(numbers, 1.0);
#endif
}
