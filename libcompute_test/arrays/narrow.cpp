// 16-bit floats as a script's inputs, constants and outputs.

#include "support.hpp"

#include "compute/float16.hpp"

namespace test {
namespace {

template <class To, class From>
tensor<To> rounded(const tensor<From>& x) {
  tensor<To> result{std::vector<To>(x.data.size()), x.shape};
  std::ranges::transform(x.data, result.data.begin(),
                         [](From value) { return To(static_cast<float>(value)); });
  return result;
}

/// Returns multiples of 1/64, which both 16-bit types hold and whose sums are exact.
plane coarse_tensor(std::vector<std::size_t> shape, std::uint64_t seed) {
  auto result = random_tensor(std::move(shape), seed);
  for (auto& value : result.data)
    value = std::round(value * 64) / 64;
  return result;
}

TEST_CASE("a layer reads 16-bit floats as float, and rounds its outputs once") {
  const std::string text = "y = max(x @ transpose(w) + b * k, 0); top = max(y); y";
  const bool on_gpu = current_device().type == device_type::gpu;
  const std::size_t depth = 72;
  const auto w = coarse_tensor({on_gpu ? 1032U : 37U, depth}, 1);
  const auto b = coarse_tensor({w.shape[0]}, 2);
  const auto actor = must(mgr().spawn(
      array_script{text, input<tensor<half>>{"x"}, parameter<bfloat16>{"k"},
                   constant{"w", must(make_tensor(mgr(), rounded<half>(w)))},
                   constant{"b", must(make_tensor(mgr(), rounded<bfloat16>(b)))},
                   output<tensor<bfloat16>>{}, output<plane>{"y"}, scalar_output<half>{"top"}}));
  for (const std::size_t rows : {1U, 2U, 67U, on_gpu ? 4099U : 257U}) {
    const auto x = coarse_tensor({rows, depth}, rows);
    const auto wanted = on_host(text, {{{"x", x}, {"w", w}, {"b", b}}, {{"k", 3.0F}}});
    const auto [narrow, wide, top] =
        must(ask<std::tuple<tensor<bfloat16>, plane, half>>(actor, rounded<half>(x), bfloat16{3}));
    CHECK((wide == wanted));
    CHECK((rounded<float>(narrow) == rounded<float>(rounded<bfloat16>(wanted))));
    CHECK(top == half{std::ranges::max(wanted.data)});
  }
}

TEST_CASE("16-bit weights are read where they are") {
  const auto w = coarse_tensor({1000, 64}, 1);
  const std::string text = "take(w, arg_top_k(x @ transpose(w), 1)[:, 0], axis=0) + x";
  const auto actor = must(mgr().spawn(
      array_script{text, input<plane>{"x"},
                   constant{"w", must(make_tensor(mgr(), rounded<half>(w)))}, output<plane>{}}));
  for (const std::size_t rows : {1U, 5U}) {
    const auto x = coarse_tensor({rows, 64}, 2);
    CHECK((must(ask<plane>(actor, x)) == on_host(text, {{{"x", x}, {"w", w}}})));
    // A copy as floats would have this many bytes.
    CHECK(must(explain(mgr(), actor, x)).find("256000") == std::string::npos);
  }
}

} // namespace
} // namespace test
