#pragma once

#include "support/fixture.hpp"

#include "compute/arrays.hpp"

#include <cmath>
#include <random>

namespace test {

using plane = tensor<float>;
using resident_plane = tensor<buffer<float>>;
using indices = tensor<std::int64_t>;

/// Returns values between -1 and 1.
inline plane random_tensor(std::vector<std::size_t> shape, std::uint64_t seed) {
  std::mt19937_64 random{seed};
  plane result{std::vector<float>(
                   std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies{})),
               std::move(shape)};
  for (auto& value : result.data)
    value = std::uniform_real_distribution<float>{-1, 1}(random);
  return result;
}

/// Returns a script's result from the interpreter.
template <class T = float>
tensor<T> on_host(const std::string& text, const expr::array_inputs& given = {}) {
  return std::get<tensor<T>>(
      must(expr::evaluate_arrays(must(expr::parse(text)), given)).result.value());
}

inline void check_near(const plane& found, const plane& wanted, float tolerance = 1e-5F) {
  REQUIRE(found.shape == wanted.shape);
  const auto is_near = [&](float x, float y) {
    return std::abs(x - y) <= tolerance * (1 + std::abs(y));
  };
  const auto wrong = std::ranges::mismatch(found.data, wanted.data, is_near).in1;
  CHECK(wrong - found.data.begin() == std::ssize(found.data));
}

inline constexpr auto conjugate_gradients = R"(
  x = 0; r = b; p = r; rr = sum(r * r);
  while (rr > goal) { q = A @ p; a = rr / sum(p * q); x += a * p; r -= a * q; s = sum(r * r); p = r + s / rr * p; rr = s; }
  x
)";

} // namespace test
