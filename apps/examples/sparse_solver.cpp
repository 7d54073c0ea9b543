// Solves Poisson's equation on a grid by conjugate gradients, in one request. The matrix stays on
// the device. The right side is made from a known solution, which the answer is compared with.

#include "example.hpp"

#include <compute/arrays.hpp>

#include <cmath>
#include <iostream>

using namespace compute;
using example::checked;

constexpr auto conjugate_gradients = R"(
  x = 0; r = b; p = r; rr = sum(r * r);
  while (rr > goal) {
    q = A @ p; a = rr / sum(p * q); x += a * p; r -= a * q;
    s = sum(r * r); p = r + s / rr * p; rr = s;
  }
  x
)";

constexpr int side = 100;
constexpr std::size_t unknowns = std::size_t{side} * side;

float solution(int place) {
  return std::sin(static_cast<float>(place));
}

int main() try {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<float> values;
  std::vector<float> b;
  for (int place = 0; place < side * side; ++place) {
    float sum = 0;
    for (const auto& [down, right] : {std::pair{-1, 0}, {0, -1}, {0, 0}, {0, 1}, {1, 0}}) {
      const int row = place / side + down;
      const int column = place % side + right;
      if (row >= 0 && row < side && column >= 0 && column < side)
        sum += values.emplace_back(down == right ? 4 : -1) *
               solution(columns.emplace_back(row * side + column));
    }
    offsets.push_back(static_cast<int>(values.size()));
    b.push_back(sum);
  }

  example::environment on;
  const auto a = checked(make_csr(unknowns, unknowns, offsets, columns, values));
  const auto solver = checked(on.manager.spawn(
      array_script{conjugate_gradients, constant{"A", checked(make_csr(on.manager, a))},
                   input<float>{"b"}, parameter<float>{"goal"}, output<float>{}}));
  const auto x = checked(ask(solver, b, 1e-10F));

  float error = 0;
  for (int place = 0; const auto value : x)
    error = std::max(error, std::abs(value - solution(place++)));
  std::cout << "unknowns " << x.size() << "\nerror " << error << '\n';
  return error < 1e-3F ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
