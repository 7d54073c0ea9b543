#include "recipes.hpp"

void process_in_chunks(caf::actor_system& system, const manager& mgr) {
  const auto count =
      must(mgr.spawn(array_script{"sum(x > 0)", input<float>{"x"}, scalar_output<std::int64_t>{}}));
  const auto read = [left = 100]() mutable -> std::optional<floats> {
    if (left-- == 0)
      return std::nullopt;
    return floats(1'000'000, left < 25 ? 1 : -1); // or the next part of a file
  };
  const auto add = [](std::int64_t sum, std::int64_t part) { return sum + part; };
  fmt::print("{} are positive\n",
             must(stream_reduce(system, count, read, std::int64_t{0}, add).get()));
}
